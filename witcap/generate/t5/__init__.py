"""A frozen flan-t5 with trained adapters."""
