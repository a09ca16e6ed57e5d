import math
import random
import re
from pathlib import Path

import numpy as np
import pytest
import toy
from pycocoevalcap.bleu.bleu import Bleu
from pycocoevalcap.cider.cider import Cider
from pycocoevalcap.rouge.rouge import Rouge

from witcap.errors import WitcapError
from witcap.evaluate import caption_metrics as metrics
from witcap.evaluate.captions import CaptionScorer, Case, baselines
from witcap.evaluate.ranking import auc
from witcap.evaluate.retrieval import Pairs, RetrievalScores
from witcap.figure import Context, Figure
from witcap.frozen.word_vectors import load_word_vectors
from witcap.text.common_words import CommonWords


@pytest.mark.parametrize("references", [1, 3])
def test_caption_metrics_equal_the_mscoco_toolkits(references):
    chance = random.Random(references)

    def text():
        return " ".join(chance.choices(toy.WORDS[:5], k=chance.randint(1, 12)))

    real = {n: [text() for _ in range(references)] for n in range(60)}
    written = {n: [text() if n else ""] for n in real}
    scores = CaptionScorer([Case(Figure(), texts) for texts in real.values()]).score(
        list(written.values())
    )
    expected = {
        "cider": Cider().compute_score(real, written)[0],
        "bleu4": Bleu(4).compute_score(real, written, verbose=0)[0][3],
        "rouge_l": Rouge().compute_score(real, written)[0],
    }
    for name, value in expected.items():
        assert scores[name].value == round(100 * value, 1) > 0
        assert scores[name].low < scores[name].value < scores[name].high


def test_wembsim_is_the_absolute_cosine_of_mean_vectors():
    Path("vectors.txt").write_text("red 1 0\nhouse 0 1\nblue -1 0\n")
    vectors = load_word_vectors("vectors.txt")
    assert metrics.wembsim("Red house, Kalo", ["blue"], vectors) == pytest.approx(0.5**0.5)
    assert metrics.wembsim("Kalo", ["blue"], vectors) == 0


def test_names_are_scored_against_the_real_caption_and_the_context():
    cases = [
        Case(Figure(context=Context("Kalo")), ["The tower of Kalo near Vesu and Rome"]),
        Case(Figure(), ["A house"]),
    ]
    scores = CaptionScorer(cases).score([["A tower in Kalo by Bern"], ["A house"]])
    assert [
        scores[name].value for name in ("name_precision", "name_recall", "unsupported_percent")
    ] == [50, 33.3, 50]


def test_retrieval_scores_with_several_captions_for_an_image():
    pairs = Pairs.of([("a", "a1"), ("a", "a2"), ("b", "b1")])
    by_image, by_caption = pairs.ranks(np.array([[0.1, 0.9, 0.5], [0.3, 0.2, 0.1]]))
    assert (by_image.best.tolist(), by_caption.best.tolist()) == ([1, 3], [2, 1, 2])
    ndcg = ((1 + 1 / 2) / (1 + 1 / math.log2(3)) + 1 / 2) / 2
    assert by_image.scores() == RetrievalScores(50, 100, 100, 2, round(ndcg, 3))
    assert pairs.ranks(np.zeros((2, 3)))[0].scores().r1 == 0


def test_auc_counts_ties_as_half():
    assert auc(np.array([3.0, 1.0]), np.array([1.0, 2.0])) == 0.625


def test_eval_captions_prints_baselines_and_a_gallery_from_worst_to_best(witcap, tiny, tmp_path):
    vectors = toy.save_word_vectors(tmp_path / "vectors.txt")
    command = ["eval", "captions", tiny.val, "--vectors", vectors, *tiny.caption_options]
    systems = witcap(*command, "--json", "--html", "gallery.html").json["systems"]
    assert list(systems) == [
        "witcap",
        "file name",
        "page title",
        "first sentence",
        "unrelated captions",
    ]
    cider = {name: scores["cider"]["value"] for name, scores in systems.items()}
    assert cider["witcap"] > cider["file name"] > 0 and "wembsim" in systems["page title"]

    page = Path("gallery.html").read_text()
    order = [int(value) for value in re.findall(r">CIDEr (\d+)<", page)]
    assert len(order) == page.count('src="data:image/jpeg') == 16 and order == sorted(order)
    table = witcap(*command, "--without", "context").out.splitlines()
    assert table[1].startswith("cider ") and float(table[1].split()[1]) < cider["witcap"]


def test_eval_ranking_prints_both_directions_beside_the_backbone(witcap, tiny):
    table = witcap("eval", "ranking", tiny.val, *tiny.rank_options).out
    assert "R@10 by chance is 62.5" in table and "caption to image" in table
    assert table.count("plain backbone") == table.count("embedder and context  100.0") == 2


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_a_score_that_is_no_number_is_an_error_not_a_hit(bad):
    with pytest.raises(WitcapError, match="NaN"):
        Pairs.of([("a", "a1"), ("b", "b1")]).ranks(np.array([[bad, 0.5], [0.2, 0.1]]))


def test_an_opening_word_is_a_name_by_the_rows_then_by_the_dictionary():
    is_common = CommonWords(["The baths of Bath. Skyline of Bath, a skyline by night"])
    told = {word: is_common(word) for word in ("Bath", "Skyline", "Portrait", "Vesu")}
    assert told == {"Bath": False, "Skyline": True, "Portrait": True, "Vesu": False}


def test_the_baselines_scores_dont_depend_on_the_generator(witcap, tiny, tmp_path, monkeypatch):
    rows = [
        {"image_url": str(tiny.image), "page_title": f"Tower {town}"}
        | {"caption_reference_description": f"Tower of {town}"}
        for town in ("Kalo", "Vesu")
    ]
    command = ["eval", "captions", toy.write_wit(tmp_path / "rows.tsv", rows), "--json"]
    command += ["--vectors", toy.save_word_vectors(tmp_path / "vectors.txt"), *tiny.caption_options]
    scores = []
    for verdict in (True, False):
        monkeypatch.setattr("witcap.generate.base.BaseGenerator.is_common", lambda *_, v=verdict: v)
        scores.append(witcap(*command).json["systems"]["unrelated captions"])
    assert scores[0] == scores[1] and scores[0]["name_precision"]["value"] == 0


def test_the_file_name_baseline_reads_names_as_the_models_do():
    case = Case(Figure(context=Context("Zürich", file_name="Zuerich_skyline_v2.jpg")), ["A view"])
    assert baselines([case])["file name"] == [["Zürich skyline"]]


def test_nothing_downloads_before_the_inputs_are_checked(witcap, tiny, monkeypatch):
    monkeypatch.setenv("GENSIM_DATA_DIR", "gensim-data")
    monkeypatch.setattr("gensim.downloader.load", lambda name: pytest.fail("it downloaded"))
    command = ["eval", "captions", tiny.val, *tiny.caption_options]
    witcap(*command, "--generator", "gone").assert_error("no such generator")
    witcap(*command, "--index", "gone").assert_error("no index")
    vse = ["train", "embedder", tiny.val, "--val", tiny.val, "--preset", "vse", "--output", "vse"]
    witcap(*vse, "--image-encoder", tiny.siglip).assert_error("0 usable rows")


def test_no_reference_of_a_row_is_retrieved_for_it(witcap, tiny, tmp_path, monkeypatch):
    real = {"red": ["A red house", "The old red tower"], "blue": ["A blue house"]}
    rows = []
    for colour, captions in real.items():
        Path(f"{colour}.png").write_bytes(toy.image_bytes(colour))
        rows += [
            {"image_url": f"{colour}.png", "caption_reference_description": c} for c in captions
        ]
    toy.write_wit(tmp_path / "rows.tsv", rows)
    witcap("index", "build", "rows.tsv", "--embedder", tiny.embedder)
    seen = []
    monkeypatch.setattr(
        "witcap.generate.base.BaseGenerator.propose",
        lambda _, briefs, count: [
            seen.append(sorted(brief.neighbours)) or toy.proposal("A house") for brief in briefs
        ],
    )
    vectors = toy.save_word_vectors(tmp_path / "vectors.txt")
    result = witcap("eval", "captions", "rows.tsv", "--vectors", vectors, *tiny.caption_options[:4])
    assert result.status == 0 and seen == [real["blue"], real["red"]]
