"""The caption index: FAISS vectors with their pages in SQLite."""
