"""Working through many rows: the one runner, and the one way to write their results."""
