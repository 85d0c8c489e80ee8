"""Dependency induction: `ladder.train` gives a `parser.DependencyParser`."""
