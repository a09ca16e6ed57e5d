"""Frozen encoders, and the joint embedders on top of them."""
