"""The shipped models, end to end. Their backbones download on first use."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image

from witcap.frozen import catalogue
from witcap.frozen.features import image_features, text_features
from witcap.frozen.load import find_backbone, find_bert
from witcap.generate.vlm.openings import opening_for
from witcap.images.file import ImageFile
from witcap.text.words import gist

pytestmark = [pytest.mark.shipped, pytest.mark.usefixtures("users_precision")]

EXAMPLES = Path(__file__).parents[2] / "data/examples"
PHOTO = EXAMPLES / "astronaut.jpg"
CONTEXT = ["--title", "Eileen Collins", "--context-file", EXAMPLES / "context.txt"]
CPU = torch.device("cpu")


def test_index_build_then_caption_from_a_url(witcap, wiki):
    assert witcap("index", "build", EXAMPLES / "captions.txt").status == 0
    blind = witcap("caption", PHOTO, "--without", "context", "--json").json
    assert not any(
        name in caption["text"] for caption in blind["captions"] for name in ("Collins", "Ride")
    )

    url = wiki.upload("Commander_Eileen_Collins_001.jpg", PHOTO.read_bytes())
    command = [sys.executable, "-m", "witcap", "caption", url, *map(str, CONTEXT), "--json"]
    process = subprocess.run(command, capture_output=True, text=True)
    result = json.loads(process.stdout)
    said = [line for line in process.stderr.splitlines() if not line.endswith("happens once.")]
    assert (process.returncode, said) == (0, result["notes"])
    texts = [caption["text"] for caption in result["captions"]]
    assert len(set(map(gist, texts))) == 5 and "Eileen Collins" in texts[0]
    assert not any("001" in text for text in texts)
    assert not any(caption["unsupported"] for caption in result["captions"])
    assert "Space Shuttle" in result["neighbours"][0]["text"]


def test_alt_text_says_what_is_visible_and_takes_no_name_from_the_article(witcap):
    alts = [alt["text"] for alt in witcap("alt", PHOTO, *CONTEXT, "--json").json["captions"]]
    assert "suit" in alts[0] and any("orange" in alt for alt in alts)
    assert all(alt[1:].islower() for alt in alts)


def test_a_flag_is_told_from_a_photograph_with_a_flag_in_it():
    flag = Image.new("RGB", (300, 200), "white")
    flag.paste("green", (0, 0, 100, 200))
    flag.paste("red", (200, 0, 300, 200))
    flag.save("flag.png")
    backbone = find_backbone(catalogue.SIGLIP, CPU)
    files = (ImageFile("", Path(path).read_bytes()) for path in ("flag.png", PHOTO))
    assert [opening_for(file, backbone) for file in files] == ["A flag with", "A"]


def test_rank_prefers_the_true_captions_and_knows_when_none_fits(witcap):
    result = witcap("rank", PHOTO, EXAMPLES / "captions.txt", *CONTEXT, "--json").json
    assert {line["line"] for line in result["ranking"][:2]} == {3, 5} and result["fits"]
    Path("others.txt").write_text("A tabby cat asleep on a windowsill\nMap of Portugal\n")
    assert witcap("rank", PHOTO, "others.txt", "--json").json["fits"] is False


@pytest.mark.parametrize(
    "lines",
    [
        ["Eine Astronautin im orangefarbenen Raumanzug", "Eine Katze auf der Fensterbank"],
        ["オレンジ色の宇宙服を着た女性宇宙飛行士", "ポルトガルの地図"],
    ],
    ids=["de", "ja"],
)
def test_other_languages_get_verdicts(witcap, lines):
    Path("lines.txt").write_text("\n".join(lines), "utf-8")
    result = witcap("rank", PHOTO, "lines.txt", "--json").json
    true, false = result["ranking"]
    assert result["fits"] and true["line"] == 1
    assert true["probability"] > 0.3 > 0.05 > false["probability"]


def test_a_description_says_what_the_file_name_doesnt(witcap):
    described = "Deutsch: Eine Astronautin. English: Eileen Collins in her launch suit. Photo by Ann Example"
    options = ["--description", described, "--date", "1998-10-30", "--without", "retrieval"]
    texts = [c["text"] for c in witcap("caption", PHOTO, *options, "--json").json["captions"]]
    assert "Collins" in texts[0] and any("launch suit" in t and "1998" in t for t in texts)
    assert not any("Example" in text or "Astronautin" in text for text in texts)


def test_the_checker_sees_the_picture_and_reads_a_paraphrase(witcap):
    def opening(caption, *more, image=PHOTO):
        result = witcap("check", image, caption, *CONTEXT, *more, "--json").json
        return result["verdict"], result["claims"][0]["source"]

    assert opening("An astronaut", "--without", "file-name") == ("supported", "image")
    assert opening("A giraffe", "--without", "file-name") == ("unverified", None)
    tricolour = Image.new("RGB", (300, 200), "white")
    tricolour.paste("navy", (0, 0, 100, 200))
    tricolour.paste("red", (200, 0, 300, 200))
    tricolour.save("1.png")
    assert opening("A flag", image="1.png") == ("supported", "image")
    assert opening("Statue of Elmira", image="1.png") == ("conflict", "image")
    described = ["--description", "Eileen Collins in her orange launch suit", "--without", "image"]
    assert opening("Collins wearing her launch suit", *described)[0] == "supported"
    assert opening("Collins repairing her launch suit", *described)[0] == "unverified"


@torch.no_grad()
def test_the_real_encoders_give_what_transformers_gives(monkeypatch):
    from transformers import AutoModel, AutoProcessor, AutoTokenizer

    monkeypatch.setenv("WITCAP_PRECISION", "float32")  # to compare the layers, not the rounding
    file, texts = (
        ImageFile("photo", PHOTO.read_bytes()),
        ["Dvořák's NASA / JPL photo (3.5 <b>)", "東京タワー"],
    )
    # SigLIP 2's model card says to lower the case and pad to 64, which its processor may not do.
    inputs = AutoProcessor.from_pretrained(catalogue.SIGLIP)(
        text=[text.lower() for text in texts],
        images=file.picture(),
        padding="max_length",
        max_length=64,
        return_tensors="pt",
    )
    expected = AutoModel.from_pretrained(catalogue.SIGLIP)(inputs.input_ids, inputs.pixel_values)
    backbone = find_backbone(catalogue.SIGLIP, CPU)
    np.testing.assert_allclose(image_features(backbone, [file]), expected.image_embeds, atol=2e-3)
    np.testing.assert_allclose(text_features(backbone, texts), expected.text_embeds, atol=5e-4)

    tokens = AutoTokenizer.from_pretrained(catalogue.MINILM)(texts[:1], return_tensors="pt")
    mean = AutoModel.from_pretrained(catalogue.MINILM)(**tokens).last_hidden_state.mean(dim=1)
    ours = find_bert(catalogue.MINILM, CPU).sentence_vectors(texts[:1])
    np.testing.assert_allclose(ours, mean / mean.norm(), atol=1e-5)
