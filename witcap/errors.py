"""The errors raised on purpose. Each message is one line: the input, the cause, the way out."""


class WitcapError(Exception):
    """Bad input or a fault that the user can mend. Commands print it and exit 1."""

    ends_batch = False  # otherwise it is one row's, and the others go on


class UsageError(WitcapError):
    """A wrong call, such as options that contradict each other. Commands exit 2."""

    ends_batch = True


class ModelError(WitcapError):
    """A pretrained model that can't be had."""

    ends_batch = True


class ImageError(WitcapError):
    """An image that can't be found, fetched or decoded. A batch records it and goes on."""


class FetchError(ImageError):
    """A failed request. `passing` says whether a later try could succeed."""

    def __init__(
        self, message: str, passing: bool = False, status: int = 0, retry_after: float | None = None
    ) -> None:
        super().__init__(message)
        self.passing = passing
        self.status = status
        self.retry_after = retry_after

    def naming(self, name: str, address: str) -> "FetchError":
        """The same fault, of what the user knows `address` as."""
        cause = str(self).removeprefix(f"{address}: ")
        return FetchError(f"{name}: {cause}", self.passing, self.status, self.retry_after)


class ServerError(WitcapError):
    """A model's server gave no usable reply. `is_of_the_row` if another row may fare better."""

    def __init__(self, message: str, is_of_the_row: bool = False) -> None:
        super().__init__(message)
        self.is_of_the_row = is_of_the_row
