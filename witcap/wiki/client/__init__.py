"""Asking a wiki: polite requests, their cache, its API, links to pages, and lists."""
