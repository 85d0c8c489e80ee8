"""Latent-variable grammars: `ladder.train` gives a `parser.Parser`; `options` steers both."""
