"""Words, sentences, language, names and file names."""
