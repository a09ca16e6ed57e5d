"""`Checker`."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

from witcap.api.display import Check, Results
from witcap.api.inputs import AnyContext, AnyImage, caption_of, figure_of
from witcap.api.rows import run_all
from witcap.batch import jobs
from witcap.check.checker import FigureChecker
from witcap.figure import text_of


class Checker(FigureChecker):
    """Loads each model when a caption first needs it, and keeps it. Use one thread at a time."""

    def check(
        self,
        image: AnyImage,
        caption: str,
        context: AnyContext = None,
        *,
        alt_text: str = "",
        without: Collection[str] = (),
    ) -> Check:
        """`caption` for an image, as `Captioner` takes it. A conflict raises nothing."""
        figure = figure_of(image, context, self.client, without)
        caption, alt_text = caption_of(caption, "the caption"), text_of(alt_text)
        figure = replace(figure, caption=caption, alt_text=caption_of(alt_text, "the alt text"))
        return Check.of(self.check_figure(figure, without=without), figure)

    def check_all(
        self,
        rows: Any,
        captions: Any = None,
        contexts: Any = None,
        *,
        without: Collection[str] = (),
        columns: Mapping[str, str] | None = None,
        progress: bool = True,
    ) -> Results[Check]:
        """The same for lists of images and captions, or a DataFrame's or `Sources`' own."""
        job, client = jobs.checking(self, without), self.client
        return run_all(job, Check, rows, contexts, columns, client, without, progress, captions)
