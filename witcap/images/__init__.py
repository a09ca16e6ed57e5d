"""Image files: decoding, fetching and Wikimedia's addresses."""
