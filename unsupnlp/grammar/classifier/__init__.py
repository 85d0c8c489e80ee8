"""The classifier of spans that prunes the parses of a guided grammar, and helps to weigh them."""
