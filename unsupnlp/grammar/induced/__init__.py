"""First trees for a text that has only word classes, from which a grammar can be learned."""
