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

from witcap.embed.word_vectors import load_word_vectors
from witcap.evaluate import caption_metrics as metrics
from witcap.evaluate.captions import CaptionScorer, Case
from witcap.evaluate.ranking import auc
from witcap.evaluate.retrieval import Pairs, RetrievalScores
from witcap.figure import Context, Figure


@pytest.mark.parametrize("references", [1, 3])
def test_caption_metrics_equal_the_mscoco_toolkits(references):
    chance = random.Random(references)

    def text():
        return " ".join(chance.choices(toy.WORDS[:5], k=chance.randint(1, 12)))

    real = {n: [text() for _ in range(references)] for n in range(60)}
    written = {n: [text() if n else ""] for n in real}
    scores = CaptionScorer([Case(Figure(), texts) for texts in real.values()], bool).score(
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
    scores = CaptionScorer(cases, lambda word: False).score(
        [["A tower in Kalo by Bern"], ["A house"]]
    )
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
