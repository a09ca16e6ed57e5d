"""The path that every batch shares."""

import threading
from collections import Counter
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch
import toy

from witcap import Captioner, Checker, Context
from witcap.batch.jobs import captioning
from witcap.batch.runner import Job, each, run
from witcap.errors import ImageError, WitcapError
from witcap.figure import BadRow, Figure, ImageRef
from witcap.frozen import read_ahead
from witcap.frozen.siglip import SiglipBackbone
from witcap.generate.interface import Brief
from witcap.generate.load import load_generator
from witcap.generate.t5.model import AdaptedT5
from witcap.sources.read import Sources
from witcap.wiki.client.cached import Client

CPU = torch.device("cpu")


def counting(monkeypatch, calls, owner, name):
    real = getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *given: calls.update([name]) or real(*given))


def test_a_rows_captions_dont_depend_on_its_batch_and_cost_fewer_passes(
    tiny, adapter, monkeypatch, tmp_path
):
    figures = list(Sources([tiny.val]).figures())[:13]
    figures[2] = replace(figures[2], context=Context())
    figures[5] = replace(figures[5], image=ImageRef("cut", "cut", toy.image_bytes()[:50]))
    captioner, calls = Captioner(tiny.index, [tiny.generator, adapter], tiny.reranker), Counter()
    counting(monkeypatch, calls, AdaptedT5, "run_decoder")
    counting(monkeypatch, calls, SiglipBackbone, "encode_pixels")

    def at(size):
        monkeypatch.setenv("WITCAP_HOME", str(tmp_path / repr(size)))
        calls.clear()
        return list(run(replace(captioning(captioner), size=size), figures)), calls.copy()

    (single, many), (batched, few) = at(1), at(6)
    assert all(2 * few[name] <= many[name] for name in ("run_decoder", "encode_pixels"))
    assert single[5] == batched[5] and isinstance(single.pop(5), BadRow) and batched.pop(5)
    for one, other in zip(single, batched, strict=True):
        assert [c.text for c in one.captions] == [c.text for c in other.captions]
        scores = [caption.score for caption in one.captions]
        assert [caption.score for caption in other.captions] == pytest.approx(scores, abs=0.02)


def test_the_published_decoder_shares_its_steps(witcap, tiny):
    rows = [tiny.train, "--val", tiny.val, "--image-encoder", tiny.siglip, "--limit", 8]
    result = witcap("train", "generator", *rows, "--preset", "baseline", "--epochs", 1, "--output", "b")  # fmt: skip
    assert result.status == 0, result.err
    generator, client = load_generator("./b", CPU), Client()
    generator.settings = replace(generator.settings, max_words=3)
    images = [None, client.images.load(ImageRef("a", str(tiny.image)))]

    def totals(*images):
        proposals = generator.propose([Brief(Context(), image) for image in images], 2)
        return [[found.total for found in p.judge(["a red house", "tower"])] for p in proposals]

    (first,), (second,) = map(totals, images)
    assert first != second
    assert totals(*images) == [pytest.approx(first), pytest.approx(second)]


def test_later_images_are_fetched_while_a_row_works_and_each_only_once(wiki):
    client, asked = Client(), threading.Event()
    for colour in ("red", "blue"):
        wiki.route(f"/{colour}.png", toy.image_bytes(colour))
    names = ["red", "gone", "red", "gone", "blue"]
    figures = [Figure(image=ImageRef(name, f"{wiki.url}/{name}.png")) for name in names]
    get = client.fetcher.get
    client.fetcher.get = lambda url, since: (get(url, since), "blue" in url and asked.set())[0]

    def work(figure):
        assert asked.wait(20)
        try:
            return client.images.load(figure.image).data
        except ImageError:
            return None

    red, blue = toy.image_bytes("red"), toy.image_bytes("blue")
    assert list(run(Job("", each(work), 4, client.images), figures)) == [red, None, red, None, blue]
    assert [len(times) for times in wiki.requests.values()] == [1, 1, 1]
    assert not client.images._held


def test_images_in_memory_under_one_name_stay_apart(monkeypatch):
    images, checker = [toy.image_bytes(colour) for colour in ("red", "blue")], Checker()
    monkeypatch.setattr(
        checker,
        "check_figure",
        lambda f, without: SimpleNamespace(image=checker.client.images.load(f.image).data),
    )
    assert [one.image for one in checker.check_all(images, "A house", progress=False)] == images


def test_large_files_make_small_batches_and_the_source_is_read_only_a_little_ahead(monkeypatch):
    monkeypatch.setattr(read_ahead, "_MOST_BYTES", 10)
    read = []
    figures = (read.append(n) or Figure(image=ImageRef("a", "a", b"12345")) for n in range(100))

    def sizes(batch):
        return [len(batch)] * len(batch)

    assert next(run(Job("", sizes, 8), figures)) == 2
    assert len(read) <= 8


def test_a_rows_fault_is_its_own_and_a_bug_ends_the_run():
    def work(numbers):
        if 2 in numbers:
            raise WitcapError("it is two")
        return [1 / (number - 9) for number in numbers]

    done = []
    with pytest.raises(ZeroDivisionError):
        done.extend(run(Job("", work, 4, image_of=lambda _: None), range(1000)))
    assert done == [BadRow("", "it is two") if n == 2 else 1 / (n - 9) for n in range(8)]


def test_a_model_server_is_asked_about_one_row_at_a_time(tiny, chat):
    assert captioning(Captioner(tiny.index, [tiny.generator, "api:large"], tiny.reranker)).size == 1


def test_a_model_that_cant_be_had_stops_the_batch_at_once(witcap, tmp_path):
    Path("rows.csv").write_text(
        "caption,description\n" + "A mill by a weir,The weir and mill\n" * 3
    )
    options = ["--entailment", tmp_path / "gone", "--output", "out.csv"]
    witcap("check", "--batch", "rows.csv", *options).assert_error("no such model")
    assert not Path("out.csv").exists()
