"""`show --html`: one page about a model, with no script and nothing to fetch."""
