"""From the text of a model to a checked network of variables. Nothing here sees data."""
