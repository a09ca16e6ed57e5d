"""Everything that knows MediaWiki: links, polite fetching, HTML and wikitext."""
