"""`Captioner` and `Describer`."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

from witcap.api.display import Results, Suggestions
from witcap.api.inputs import AnyContext, AnyImage, caption_of, figure_of
from witcap.api.rows import run_all
from witcap.batch import jobs
from witcap.caption.alt import AltPipeline
from witcap.caption.pipeline import Pipeline
from witcap.figure import text_of


class Captioner(Pipeline):
    """Keeps the models loaded, so make one and call it many times, from one thread at a time."""

    def caption(
        self,
        image: AnyImage,
        context: AnyContext = None,
        *,
        count: int = 5,
        without: Collection[str] = (),
    ) -> Suggestions:
        """Captions for a path, a URL, bytes, a PIL image or an array, best first."""
        figure = figure_of(image, context, self.client, without, with_uses=True)
        return Suggestions.of(self.caption_figures([figure], count, without)[0], figure)

    def caption_all(
        self,
        rows: Any,
        contexts: Any = None,
        *,
        count: int = 5,
        without: Collection[str] = (),
        columns: Mapping[str, str] | None = None,
        progress: bool = True,
    ) -> Results[Suggestions]:
        """The same for a list of images, a DataFrame or `Sources`."""
        job = jobs.captioning(self, count, without)
        return run_all(job, Suggestions, rows, contexts, columns, self.client, without, progress)


class Describer(AltPipeline):
    """Writes alt text. It keeps the models loaded, so make one, and use one thread at a time."""

    def alt(
        self,
        image: AnyImage,
        context: AnyContext = None,
        *,
        caption: str = "",
        count: int = 3,
        without: Collection[str] = (),
    ) -> Suggestions:
        """Alt texts for an image, as `Captioner` takes it, best first. None repeats `caption`."""
        figure = figure_of(image, context, self.client, without)
        figure = replace(figure, caption=caption_of(text_of(caption), "the caption"))
        return Suggestions.of(self.alt_figure(figure, count=count, without=without), figure)

    def alt_all(
        self,
        rows: Any,
        contexts: Any = None,
        *,
        count: int = 3,
        without: Collection[str] = (),
        columns: Mapping[str, str] | None = None,
        progress: bool = True,
    ) -> Results[Suggestions]:
        """The same for a list of images, a DataFrame or `Sources`."""
        job = jobs.describing(self, count, without)
        return run_all(job, Suggestions, rows, contexts, columns, self.client, without, progress)
