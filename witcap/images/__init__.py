"""Image files and their decoding."""
