"""The joint embedders and their hinge loss."""
