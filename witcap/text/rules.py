"""Versions of the rules that turn text into what a model reads.

A checkpoint names the version that it was trained with, and its model runs under that version.
To change a rule, raise `CURRENT` and keep the old behaviour behind `in_force()`. Only the
cutting of text belongs here: what else a model does is a named setting of its own.

1. A word is a run of letters and digits, and folding drops every combining mark.
2. Vowel signs and voicing marks belong to their word, and folding drops only accents.
3. The same as 2.
4. sentencex finds where sentences end.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache, wraps
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])

CURRENT = 4
WITH_SENTENCEX = 4
_ENOUGH_FOR_A_BATCH = 1 << 12

_version = ContextVar("text_rules", default=CURRENT)
_rereads = ContextVar("rereads", default=False)


def in_force() -> int:
    return _version.get()


@contextmanager
def using(version: int) -> Iterator[None]:
    """A block, or a decorated function, in which this thread follows `version`."""
    token = _version.set(version)
    try:
        yield
    finally:
        _version.reset(token)


def own(method: Function) -> Function:
    """Run a model's method under its `settings.text_rules`."""

    @wraps(method)
    def under_own_rules(model: Any, *arguments: Any, **options: Any) -> Any:
        with using(model.settings.text_rules):
            return method(model, *arguments, **options)

    return cast(Function, under_own_rules)


@contextmanager
def rereading() -> Iterator[None]:
    """For training, which meets each text once an epoch: `cached` keeps all that it may."""
    token = _rereads.set(True)
    try:
        yield
    finally:
        _rereads.reset(token)


def cached(size: int) -> Callable[[Function], Function]:
    """`lru_cache` for a function whose result depends on the rules in force."""

    def decorate(function: Function) -> Function:
        caches = [
            lru_cache(most)(lambda _, *arguments: function(*arguments))
            for most in (min(size, _ENOUGH_FOR_A_BATCH), size)
        ]
        looked_up = wraps(function)(lambda *given: caches[_rereads.get()](_version.get(), *given))
        return cast(Function, looked_up)

    return decorate
