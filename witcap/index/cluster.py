"""Running the backbone on a Ray cluster, to fill the feature cache ahead of a build.

Only the driver reads sources and downloads images, so Wikimedia's limits hold and workers need no
shared disk.
"""

import logging
import os
import secrets
import site
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout
from io import StringIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import torch

from witcap.errors import WitcapError
from witcap.figure import Figure
from witcap.frozen.cache import feature_cache
from witcap.frozen.description import FrozenModel
from witcap.frozen.devices import find_device
from witcap.frozen.encoder import Backbone
from witcap.frozen.features import (
    cache_name,
    image_features,
    image_view,
    text_digests,
    text_features,
)
from witcap.frozen.load import find_backbone
from witcap.frozen.read_ahead import readable_images
from witcap.images.file import ImageFile
from witcap.images.loader import ImageLoader
from witcap.progress import batched, progress

# Rows that the driver holds at once, and items that a worker takes at once.
_CAPTION_ROWS, _IMAGE_ROWS = 200_000, 10_000
_WORKER_BATCH = 256
# A CPU worker holds a copy of the model, so large machines get fewer workers with more threads.
_MAX_CPU_WORKERS_PER_NODE = 4


class Worker:
    def __init__(self, backbone: FrozenModel, device: str, precision: str) -> None:
        self.backbone = find_backbone(backbone, find_device(device), precision)

    def __call__(self, batch: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        if "text" in batch:
            features = text_features(self.backbone, batch["text"].tolist(), cached=False)
        else:
            files = [ImageFile("image", data) for data in batch["image"]]
            features = image_features(self.backbone, files, cached=False)
        return {"digest": batch["digest"], "features": features.astype(np.float16)}


class Cluster:
    def __init__(self, ray: Any, device: str) -> None:
        self.ray = ray
        resources = ray.cluster_resources()
        gpus = int(resources.get("GPU", 0)) if device in ("auto", "cuda") else 0
        cpus, nodes = int(resources.get("CPU", 0)), sum(node["Alive"] for node in ray.nodes())
        if not (gpus or cpus):
            raise WitcapError("--ray: the cluster has no CPUs or GPUs; start its workers first")
        self.device = "cuda" if gpus else "cpu"
        self.workers = gpus or min(cpus, _MAX_CPU_WORKERS_PER_NODE * nodes)
        self.needs = {"num_gpus": 1} if gpus else {"num_cpus": cpus // self.workers}

    def counterpart(self, backbone: Backbone) -> Backbone:
        """The same model here, in the precision that the workers are to use."""
        if self.device == backbone.device.type:
            return backbone
        precision = backbone.choose_precision(torch.device(self.device))
        return find_backbone(backbone.description, torch.device("cpu"), precision)

    def ahead_of(
        self, figures: Iterable[Figure], backbone: Backbone, loader: ImageLoader | None
    ) -> Iterator[Figure]:
        """The same figures, once their captions, and with a `loader` their images, are cached."""
        for rows in batched(figures, _IMAGE_ROWS if loader else _CAPTION_ROWS):
            texts = [figure.caption for figure in rows if figure.caption]
            self._fill(backbone, "text", dict(zip(text_digests(texts), texts, strict=True)))
            if loader:  # the build reports the ones that can't be read
                files = readable_images((f.image for f in rows if f.image), loader)
                images = {f.digest: f.data for f in files if isinstance(f, ImageFile)}
                self._fill(backbone, "image", images)
            yield from rows

    def _fill(self, backbone: Backbone, column: str, items: dict[str, Any]) -> None:
        cache = feature_cache()
        name = cache_name(backbone, image_view() if column == "image" else "text")
        missing = [digest for digest in items if not cache.get(name, [digest])]
        if not missing:
            return
        import pyarrow

        size = min(_WORKER_BATCH, -(-len(missing) // self.workers))
        tables = [
            pyarrow.table({"digest": digests, column: [items[digest] for digest in digests]})
            for digests in batched(missing, size)
        ]
        results = self.ray.data.from_arrow(tables).map_batches(
            Worker,
            fn_constructor_args=(backbone.description, self.device, backbone.precision),
            batch_size=size,
            compute=self.ray.data.ActorPoolStrategy(size=min(self.workers, len(tables))),
            **self.needs,
        )
        with progress("Embedding on the cluster", len(missing)) as advance:
            for batch in results.iter_batches(batch_size=None):  # in any order
                cache.put(name, dict(zip(batch["digest"], batch["features"], strict=True)))
                advance(len(batch["digest"]))


@contextmanager
def connected(address: str, device: str) -> Iterator[Cluster]:
    """`local` starts a cluster on loopback, `auto` finds a running one, or give HOST:PORT."""
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    os.environ.setdefault("RAY_BACKEND_LOG_LEVEL", "fatal")
    if address == "local":  # despite its name, this keeps Ray to 127.0.0.1 on every system
        os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
    try:
        import ray.data
    except ImportError:
        raise WitcapError("--ray: Ray isn't installed; install witcap's `ray` extra") from None
    logging.getLogger("ray.data").setLevel(logging.CRITICAL)
    ray.data.DataContext.get_current().enable_progress_bars = False
    # Ray prints its own news, such as a worker's death, to stdout.
    with TemporaryDirectory() as home, redirect_stdout(StringIO()):
        try:
            with ExitStack() as stack:
                is_local = address == "local"
                options = stack.enter_context(_local_options(Path(home))) if is_local else {}
                ray.init(address, logging_level=logging.CRITICAL, log_to_driver=False, **options)
        except (ConnectionError, ValueError) as error:
            raise WitcapError(
                f"--ray {address}: no cluster answers there; give its HOST:PORT, or `local`"
            ) from error
        try:
            yield Cluster(ray, device)
        finally:
            ray.shutdown()


@contextmanager
def _local_options(home: Path) -> Iterator[dict[str, Any]]:
    """Start Ray's own services in a `home` of their own, and the workers in the user's.

    Even with usage reports off, Ray asks the clouds' metadata addresses where it is running,
    unless the home folder holds a cluster's config.
    """
    (home / "ray_bootstrap_config.yaml").write_text("{}")
    own = str(Path.home())
    os.environ.setdefault("PYTHONUSERBASE", site.getuserbase())
    os.environ.setdefault("RAY_AUTH_TOKEN", secrets.token_hex())  # or Ray keeps one in `home`
    os.environ["HOME"] = str(home)
    try:
        yield {"include_dashboard": False, "runtime_env": {"env_vars": {"HOME": own}}}
    finally:
        os.environ["HOME"] = own
