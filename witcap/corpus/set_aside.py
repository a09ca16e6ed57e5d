"""The fixed tenth of articles that embedders and generators never see. Rankers train on it."""

import hashlib

from witcap.figure import Figure


def is_set_aside(figure: Figure) -> bool:
    """Decided by the article's title alone, so it holds across sources and runs."""
    digest = hashlib.sha256(figure.article.encode()).digest()
    return bool(figure.article) and int.from_bytes(digest[:8], "big") % 10 == 0
