"""From a figure to its captions or its alt text. `pipeline.py` is the place to start."""
