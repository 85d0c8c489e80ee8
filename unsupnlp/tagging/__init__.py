"""Part-of-speech induction: `ladder.train` gives a `tagger.Tagger`; `options.Options` steers it."""
