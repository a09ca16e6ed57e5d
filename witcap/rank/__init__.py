"""Ordering captions: the reranker, the context match and the checks on names."""
