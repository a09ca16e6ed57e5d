"""One reader for each format, all yielding figures. `witcap.sources.read` chooses among them."""
