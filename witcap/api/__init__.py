"""What commands and the server call: captioning, ranking, batches and article review."""
