"""Ordering captions: the reranker and the matcher."""
