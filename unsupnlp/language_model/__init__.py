"""N-gram language models: `ladder.train` gives a `model.LanguageModel`; `options` steers it."""
