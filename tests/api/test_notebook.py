import io
import pickle
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pandas
import pytest
import torch
import toy
from PIL import Image

import witcap
from witcap import BadRow, Captioner, Checker, Context, Ranker, WitcapError

CAPTIONS = ["A red house", "A blue tower"]
BLUE = toy.image_bytes("blue")


@pytest.fixture(scope="module")
def ranker(tiny):
    return Ranker(reranker=tiny.matcher)


@pytest.fixture(scope="module")
def captioner(tiny):
    return Captioner(tiny.index, str(tiny.generator), tiny.reranker)


def opened():
    return Image.open(io.BytesIO(BLUE))


FORMS = {
    "bytes": lambda: BLUE,
    "an open file": lambda: io.BytesIO(BLUE),
    "PIL": opened,
    "PIL in CMYK": lambda: opened().convert("CMYK"),
    "bytes in an array": lambda: np.array(opened()),
    "floats": lambda: np.array(opened()) / 255,
    "a tensor, channels first": lambda: torch.tensor(np.array(opened())).permute(2, 0, 1) / 255,
    "datasets' record": lambda: {"bytes": BLUE, "path": None},
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_an_image_in_memory_is_ranked_like_its_file(ranker, form):
    Path("1.png").write_bytes(BLUE)
    expected = ranker.rank("1.png", CAPTIONS, without="file-name").ranking
    assert ranker.rank(form(), CAPTIONS).ranking == expected
    assert np.allclose(ranker.image_vectors(form()), ranker.image_vectors(["1.png"]), atol=1e-5)


@pytest.mark.parametrize(
    ("image", "cause"),
    [(np.zeros((2, 9, 9, 3)), "shape"), (np.full((9, 9, 3), -2.1), "normalisation"), (7, "int")],
)
def test_what_isnt_a_picture_is_refused(ranker, image, cause):
    with pytest.raises(WitcapError, match=cause):
        ranker.rank(image, CAPTIONS)


def test_text_is_a_context_and_missing_values_are_blank(ranker):
    text = "Kalo has a tower."
    assert ranker.rank(BLUE, CAPTIONS, text) == ranker.rank(
        BLUE, CAPTIONS, Context(section_text=text)
    )
    assert ranker.rank(BLUE, CAPTIONS, text) != ranker.rank(BLUE, CAPTIONS, float("nan"))
    assert Context(None, np.nan, pandas.NA, file_date=pandas.NaT) == Context()
    assert Context(file_date=1903.0) == Context(file_date="1903")


@pytest.mark.parametrize("bad", [None, np.nan, "Half \udc00"], ids=["None", "NaN", "surrogate"])
def test_a_bad_caption_is_named(ranker, tiny, bad):
    with pytest.raises(WitcapError, match="caption 2"):
        ranker.rank(BLUE, ["A tower", bad])
    with pytest.raises(WitcapError, match="the caption"):
        Checker(tiny.embedder).check(BLUE, bad)


def test_a_string_for_a_list_is_one_item(ranker, captioner):
    assert [line.text for line in ranker.rank(BLUE, "A tower").ranking] == ["A tower"]
    assert len(ranker.text_vectors("A tower")) == 1
    assert captioner.caption(BLUE, without="retrieval").neighbours == []


def test_vectors_put_an_image_nearest_its_caption(ranker):
    images = ranker.image_vectors([toy.image_bytes("red"), opened()])
    scores = images @ ranker.text_vectors(CAPTIONS).T
    assert np.allclose(np.linalg.norm(images, axis=1), 1, atol=1e-4)
    assert witcap.score_ranking(scores).r1 == 100 and witcap.score_ranking(scores, [1, 0]).r1 == 0


def test_a_frame_comes_back_with_its_own_rows_and_columns(captioner, capsys):
    frame = pandas.DataFrame(
        {
            "Scan": [opened(), "lost.png", BLUE],
            "Article": ["Kalo", None, np.nan],
            "notes": [1, 2, 3],
        },
        index=[7, 7, 9],
    )
    results = captioner.caption_all(frame, count=2, columns={"image": "Scan"})
    assert results[0] == captioner.caption(BLUE, Context("Kalo"), count=2)
    assert isinstance(results[1], BadRow) and "0/3" in capsys.readouterr().err
    back = results.to_frame()
    assert back.iloc[:, :3].equals(frame) and {"witcap_notes", "verdict_2"} <= {*back.columns}
    assert back["suggestion_1"].iloc[2] == results[2].captions[0].text
    assert back["error"].str.contains("lost.png").tolist() == [False, True, False]


def test_batches_take_lists_records_and_sources(ranker, tiny):
    checker, record = Checker(tiny.embedder), Context(file_date="1903")
    checks = checker.check_all([BLUE, BLUE], ["In 1903", "In 1950"], record, progress=False)
    assert [check.verdict for check in checks] == ["supported", "conflict"]
    rows = [{"image": BLUE, "date": 1903, "caption": "In 1950"}]
    assert checker.check_all(rows, progress=False) == checks[1:]
    with pytest.raises(WitcapError, match="1 contexts for 2 rows"):
        checker.check_all([BLUE, BLUE], "A tower", [record])
    with pytest.raises(WitcapError, match="withhold 'colour'"):
        checker.check_all([BLUE, BLUE], "A tower", without="colour")
    ranked = ranker.rank_all(tiny.val, CAPTIONS, top=1, progress=False).to_frame()
    assert len(ranked) == 16 and ranked["match_1"][0] == "A red house" and "match_2" not in ranked


def test_results_show_their_picture_and_keep_text_as_text(ranker, captioner, tiny):
    check = Checker(tiny.embedder).check(BLUE, "<b>Kalo</b>")
    ranking, suggested = ranker.rank(BLUE, ["<b>Kalo</b>"]), captioner.caption_all([BLUE, "<b>"])
    for result in (check, ranking, suggested, pickle.loads(pickle.dumps(suggested))):
        html = result._repr_html_()
        assert '<img src="data:image/jpeg' in html and "&lt;" in html and "<b>" not in html
    assert suggested[0].captions[0].text.split()[0] in suggested._repr_html_()
    assert (
        list(asdict(ranking))
        == list(vars(ranking))
        == ["image", "ranking", "fits", "none_of_these"]
    )


def test_dir_lists_the_public_names():
    assert [name for name in dir(witcap) if name != "__version__"] == witcap.__all__
