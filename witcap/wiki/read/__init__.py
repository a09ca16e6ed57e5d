"""Reading what a wiki holds: Parsoid HTML, wikitext and file pages."""
