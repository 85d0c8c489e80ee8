"""Topic models: `ladder.train` gives a `model.TopicModel`; `options` steers it."""
