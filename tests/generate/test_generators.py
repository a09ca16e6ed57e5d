from dataclasses import replace

import numpy as np
import pytest
import torch
import toy

from witcap.figure import Context
from witcap.generate.base import Example
from witcap.generate.decoder import Decoder, search
from witcap.generate.decoding import Beam, Sampler
from witcap.generate.interface import Brief
from witcap.generate.load import load_generator
from witcap.generate.published.model import PublishedLstm
from witcap.generate.vocabulary import END, UNKNOWN
from witcap.images.file import ImageFile
from witcap.sources.read import Sources
from witcap.train import presets
from witcap.wiki.client.cached import Client

CPU = torch.device("cpu")


@pytest.mark.parametrize(
    ("preset", "joined", "embedding", "hidden", "dropout", "epochs"),
    [("baseline", 2048, 512, 1024, 0.0, 70), ("paper", 5632, 1024, 1536, 0.5, 170)],
)
def test_the_published_presets_have_their_shapes(
    preset, joined, embedding, hidden, dropout, epochs
):
    settings, schedule = presets.GENERATORS[preset]
    assert (settings.image_encoder.name, settings.max_words, schedule.epochs) == (
        "timm:inception_v3.tv_in1k",
        50,
        epochs,
    )
    assert (settings.resized_side, settings.crop_side) == (356, 299)
    assert settings.crops > 1 and (schedule.weight_decay, schedule.decays) == (0, False)
    with torch.device("meta"):
        model = PublishedLstm(replace(settings, image_width=2048, text_width=768), 100)
        state = model.start(torch.empty(2, 2048), torch.empty(2, 64, 768))
        logits, _ = model(torch.zeros(2, 7, dtype=torch.long), state)
    assert (model.join.weight.shape, model.dropout.p) == ((embedding, joined), dropout)
    assert (state[0].shape, logits.shape) == ((4, 2, hidden), (2, 7, 100))
    if preset == "paper":
        assert settings.text_encoder.name == "google-bert/bert-base-uncased"
        assert [p.shape for p in model.context.parameters() if p.dim() == 3] == [
            (128, 768, 5),
            (64, 128, 5),
        ]
    else:
        assert model.context is None


def test_one_step_of_the_published_decoder_is_what_training_computes():
    settings = replace(presets.GENERATORS["baseline"][0], image_width=6, embedding=8, hidden=12)
    model, ids = PublishedLstm(settings, 20).eval(), torch.randint(20, (3, 5))
    state = model.start(torch.randn(3, 6), None)
    expected, _ = model(ids, state)
    for place in range(5):
        logits, state = model.step(ids[:, place], state)
        torch.testing.assert_close(logits, expected[:, place])


def test_an_offset_that_every_row_shares_never_reaches_the_published_decoder():
    settings = replace(presets.GENERATORS["baseline"][0], image_width=6, embedding=8, hidden=12)
    model, images = PublishedLstm(settings, 20), torch.rand(4, 6)
    expected = model.start(images, None)
    for _ in range(150):
        torch.testing.assert_close(model.start(images + 50, None), expected, atol=1e-3, rtol=0)
    alone = model.eval().start(images[:1] + 50, None)
    torch.testing.assert_close(alone[1], expected[1][:, :1], atol=1e-3, rtol=0)


@pytest.mark.parametrize(
    ("preset", "target"), [("baseline", "caption"), ("paper", "title-and-caption")]
)
def test_scaled_down_they_learn_a_small_set_by_heart(
    witcap, stand_ins, tmp_path, monkeypatch, preset, target
):
    settings, schedule = presets.GENERATORS[preset]
    small = replace(
        settings, embedding=48, hidden=64, dropout=0.0, min_count=1, crops=2, max_words=12
    )
    monkeypatch.setitem(presets.GENERATORS, preset, (small, schedule))
    rows = toy.write_figures(tmp_path / "rows.tsv", 6, seed=3)
    figures = list(Sources([rows]).figures())
    # Training normally drops rows that are also in --val.
    monkeypatch.setattr("witcap.train.data._identities", lambda figure: [])
    result = witcap(
        "train", "generator", *[rows] * 10, "--val", rows, "--output", "model", "--preset", preset,
        "--image-encoder", stand_ins.siglip, "--target", target, "--all-articles", "--epochs", 40,
        "--batch-size", 6, "--learning-rate", 0.001,
        *(["--text-encoder", stand_ins.bert] if preset == "paper" else []),
    )  # fmt: skip
    assert result.status == 0, result.err
    generator = load_generator("model", CPU)
    for figure in figures:
        brief = Brief(figure.context, Client().images.load(figure.image))
        best = generator.propose([brief], 5)[0].candidates[0]
        title = f"{figure.context.page_title} [SEP] " if preset == "paper" else ""
        assert best.text.lower() == (title + figure.caption).lower()


def propose(tiny, context, colour="green"):
    image = colour and ImageFile(colour, toy.image_bytes(colour))
    (proposal,) = load_generator(tiny.generator, CPU).propose([Brief(context, image)], 12)
    return [candidate.text for candidate in proposal.candidates]


@pytest.mark.parametrize("name", ["Łukasiewicz", "Sōryū", "Dvořák"])
def test_lstm_copies_names_it_never_saw_with_their_spelling(tiny, name):
    context = Context(name, "Sights", section_text=f"{name} is a town with a tower.")
    assert propose(tiny, context)[0] in (
        f"A green tower in {name}",
        f"The old green tower of {name}",
    )


def test_the_articles_spelling_beats_the_file_names(tiny):
    assert propose(tiny, Context("Dvořák", file_name="dvorak_tower.png"))[0].endswith(" Dvořák")


def test_lstm_works_with_any_input_missing(tiny):
    assert "bridge" in propose(tiny, Context(file_name="Kalo_bridge.png"), colour=None)[0]
    for colour in ("blue", "yellow"):
        captions = propose(tiny, Context(), colour)
        assert colour in captions[0]
        assert all(set(caption.lower().split()) <= {"an", *toy.WORDS} for caption in captions)


@torch.no_grad()
def test_decoding_step_by_step_agrees_with_the_training_loss(tiny, monkeypatch):
    monkeypatch.setattr("witcap.generate.lstm.generator.case_of", lambda token: -100)
    generator = load_generator(tiny.generator, CPU)
    example = Example(
        Context("Kalo", file_name="Kalo_old_tower.png"),
        None,
        {"usual": ("old", "tower", "of", "Kalo")},
    )
    decoder = generator.read(example)
    (followed,) = decoder.judge(["old tower of Kalo"])
    assert [np.exp(row).sum() for row in decoder.scores.values()] == pytest.approx(
        [1] * 5, abs=1e-4
    )
    assert -followed.total / 5 == pytest.approx(generator.loss([example]).item(), abs=1e-4)


class Chain(Decoder):
    """Greedy search takes 4 first, but 5 then END is likelier; UNKNOWN is likeliest of all."""

    words = None

    def __init__(self):
        super().__init__()
        self.table = np.full((7, 7), 1e-9, np.float32)
        self.table[:, END] = 1.0
        self.table[0] = np.array([0, 0, 0, 0.5, 0.3, 0.2, 0]) + 1e-9
        self.table[4, [END, 6]] = [0.4, 0.6]

    def ids(self, words):
        return [int(word) for word in words]

    @classmethod
    def grow(cls, wanted):
        for chain, prefixes in wanted.items():
            chain.scores |= {prefix: np.log(chain.table[prefix[-1]]) for prefix in prefixes}


def finished(one, chain=None, tokens=5):
    search({chain or Chain(): [one]}, tokens)
    return one.finished


def test_beam_search_finds_the_likeliest_captions_without_unknown_words():
    found = sorted(finished(Beam("usual", 3, 11)), key=lambda h: -h.log_likelihood)
    assert [h.ids for h in found[:3]] == [(5,), (4, 6), (4,)]
    assert torch.tensor([h.log_likelihood for h in found[:3]]).exp().tolist() == pytest.approx(
        [0.2, 0.18, 0.12], abs=1e-6
    )
    assert all(UNKNOWN not in h.ids for h in found)


def test_the_beam_neither_stammers_nor_loops():
    chain = Chain()
    chain.table[:] = [1e-9, 1e-9, 0.01, 1e-9, 0.6, 0.39, 1e-9]
    assert max((h.ids for h in finished(Beam("usual", 1, 11), chain, 20)), key=len) == (4, 5, 4, 5)


def test_samples_follow_the_model_and_repeat():
    draws = finished(Sampler(200))
    assert sum(h.ids == (UNKNOWN,) for h in draws) == pytest.approx(100, abs=2)
    assert draws == finished(Sampler(200))


def test_following_a_caption_gives_the_likelihood_that_the_search_found():
    found = finished(Beam("usual", 3, 11))
    followed = Chain().judge([" ".join(map(str, h.ids)) for h in found])
    assert [h.total for h in followed] == pytest.approx([h.log_likelihood for h in found])
    assert [h.ending for h in followed] == pytest.approx([h.ending for h in found])


def test_a_model_that_is_trained_today_copies_a_hindi_name_whole(tiny):
    context = Context("दिल्ली", "Sights", section_text="दिल्ली is a town with a tower.")
    assert propose(tiny, context)[0].endswith(" दिल्ली")


def test_a_checkpoint_says_how_many_captions_are_drawn(tiny):
    generator = load_generator(tiny.generator, CPU)
    assert generator.settings.samples == 32
    generator.settings = replace(generator.settings, samples=5)
    assert len(generator.propose([Brief(Context("Kalo"))], 5)[0].samples) == 5
