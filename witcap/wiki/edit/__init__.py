"""Changing captions and alt text in wikitext."""
