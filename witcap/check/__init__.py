"""Checking what a caption claims against the evidence, and how it is written."""
