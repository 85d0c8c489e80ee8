"""The default grammar, whose parses a classifier of spans prunes and helps to weigh."""
