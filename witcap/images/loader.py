"""From where an image is to its bytes."""

from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future
from contextlib import contextmanager, suppress
from pathlib import Path

from witcap.errors import ImageError
from witcap.figure import Figure, ImageRef, is_url
from witcap.images.file import ImageFile

NO_PICTURE = "Going on without the picture."


class ImageLoader:
    def __init__(self, fetch: Callable[[ImageRef], ImageFile], reads_paths: bool = True) -> None:
        """The server turns `reads_paths` off: a fetched page could name a file on this computer."""
        self._fetch, self._reads_paths = fetch, reads_paths
        self._held: dict[tuple[str, bytes | None], list[Future[ImageFile]]] = {}

    def load(self, image: ImageRef | None) -> ImageFile:
        if image is None:
            raise ImageError("the row has no image; add one, or use --without image")
        if held := self._held.get((image.location, image.data)):
            return held[0].result()
        return self._read(image)

    def sidecar(self, image: ImageRef) -> Path | None:
        """The XMP file beside one that is on this computer."""
        from witcap.images.xmp import sidecar_of

        return (
            sidecar_of(Path(image.location)) if self._reads_paths and image.data is None else None
        )

    def at_hand(self, figure: Figure) -> tuple[ImageFile | None, list[str]]:
        """A catalogue's record can do without its picture, and then there is a note."""
        try:
            return self.load(figure.image), []
        except ImageError as error:
            if not figure.can_spare_its_picture:
                raise
            return None, [f"{NO_PICTURE} {error}" if figure.image else NO_PICTURE]

    @contextmanager
    def holding(
        self, image: ImageRef, pool: Executor, decodes: Callable[[ImageFile], bool]
    ) -> Iterator[None]:
        """Fetch it on `pool`, and perhaps decode it. In the block, `load` gives that outcome."""

        def decoded() -> ImageFile:
            file = self._read(image)
            with suppress(ImageError):  # it is raised again if the pixels are needed
                if decodes(file):
                    file.picture()
            return file

        held = self._held.setdefault(key := (image.location, image.data), [])
        held.append(held[0] if held else pool.submit(decoded))
        try:
            yield
        finally:
            held.pop()
            if not held:
                del self._held[key]

    def _read(self, image: ImageRef) -> ImageFile:
        if image.data is not None:
            return ImageFile(image.name, image.data)
        if is_url(image.location):
            return self._fetch(image)
        if not self._reads_paths:
            raise ImageError(f"{image.name}: this isn't a web address; upload the file")
        try:
            return ImageFile(image.name, Path(image.location).read_bytes())
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", None) or error
            raise ImageError(f"{image.name}: {cause}; give an image file's path or URL") from error
