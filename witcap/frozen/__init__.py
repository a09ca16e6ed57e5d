"""Pretrained models: pinned downloads, preprocessing, precision and cached features."""
