"""Which witcap this is."""

import hashlib
from pathlib import Path

__version__ = "0.1.0"


def code_digest() -> str:
    """For caches of whole results. Two checkouts can share a version and compute other things."""
    digest = hashlib.sha256()
    for path in sorted(Path(__file__).parent.rglob("*.py")):
        digest.update(path.read_bytes())
    return digest.hexdigest()
