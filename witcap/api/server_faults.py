"""When to give up on a model's server in the middle of many rows."""

from witcap.errors import ServerError, WitcapError

# A server that fails this many rows on end would fail the rest, each perhaps after a long wait.
_ON_END = 3


class ServerFaults:
    def __init__(self) -> None:
        self._count = 0

    def add(self, error: WitcapError) -> None:
        """Raises `error` once there is no use in going on."""
        self._count += isinstance(error, ServerError) and not error.is_of_the_row
        if self._count == _ON_END:
            raise error

    def clear(self) -> None:
        self._count = 0
