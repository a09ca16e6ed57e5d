"""SQLite stores: figures, download state and cached features."""
