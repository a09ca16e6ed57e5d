"""Everything that knows MediaWiki."""
