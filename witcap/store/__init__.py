"""Files on disk: atomic writes, locks, checkpoints, and upgrades from older formats."""
