"""The public classes, what a Python caller may give them, and how a notebook shows results."""
