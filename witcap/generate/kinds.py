"""The kinds of caption that a generator can be asked for."""

from typing import Literal, get_args

# As editors most often write, a few words, every fact of the record, and why it is in the article.
Kind = Literal["usual", "short", "full", "tied"]
KINDS: tuple[Kind, ...] = get_args(Kind)
