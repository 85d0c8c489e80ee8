"""A parser that learns tags, heads and relations from partial, weighted labels."""
