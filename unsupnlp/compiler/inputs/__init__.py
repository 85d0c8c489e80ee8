"""From `--data` and `--set` to the sizes and values of a network, with every index proved."""
