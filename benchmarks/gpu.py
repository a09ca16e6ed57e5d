"""Run every CUDA path once, and compare it with the CPU's in float32. It exits 1 if any differs.

The shipped models come first, then the tests marked `gpu`: FAISS and each kind of training.
`cpu` in place of `cuda` compares this CPU's own fast paths, and `mps` an Apple GPU's.

usage: gpu.py [cuda|cpu|mps]
"""

import os
import subprocess
import sys
import tempfile
import time
import traceback
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from PIL import Image

from witcap import Captioner, Context, Ranker, WitcapError
from witcap.check.evidence import Passage
from witcap.check.load import find_model
from witcap.frozen import catalogue, features, load
from witcap.frozen.devices import find_device
from witcap.generate.interface import Brief
from witcap.generate.load import load_generator
from witcap.images import in_memory
from witcap.images.file import ImageFile
from witcap.index.build import build_index
from witcap.sources.read import Sources

ROOT = Path(__file__).parent.parent
EXAMPLES = ROOT / "data/examples"
TEXTS = (EXAMPLES / "captions.txt").read_text().splitlines()
PICTURES = [Image.open(EXAMPLES / "astronaut.jpg").rotate(angle) for angle in (0, 10, 20)]
FILES = [ImageFile("photo", in_memory.encoded(picture, "photo")) for picture in PICTURES]
CONTEXTS = [
    Context("Eileen Collins", section_text=(EXAMPLES / "context.txt").read_text()),
    Context("Space suit", file_name="Eileen_Collins_1999.jpg"),
    Context("NASA", file_description="Astronaut Eileen Collins in her orange launch suit"),
]


def siglip(device: torch.device) -> np.ndarray:
    backbone = load.find_backbone(catalogue.SIGLIP, device)
    return np.vstack(
        [features.image_features(backbone, FILES), features.text_features(backbone, TEXTS)]
    )


def inception(device: torch.device) -> np.ndarray:
    encoder = load.find_image_encoder("timm:inception_v3.tv_in1k", device)
    return features.image_features(encoder, FILES)


def bert(device: torch.device) -> np.ndarray:
    spans = [text.split() for text in TEXTS]
    return np.vstack(features.word_features(load.find_bert(catalogue.BERT, device), spans))


def entailment(device: torch.device) -> np.ndarray:
    question = (Passage.of("description", TEXTS[0]),), TEXTS
    return np.array([one.chances for one in find_model("checker", device.type).read([question])])


@torch.inference_mode()
def vision_language(device: torch.device) -> np.ndarray:
    vlm = load.find_vlm(catalogue.VLM, device)
    first, cache = vlm.read(vlm.inputs(PICTURES[0], "What is this?"))
    second, _ = vlm.step(torch.tensor(vlm.tokenizer.encode(" A")[-1:]), cache)
    return torch.cat([first, second]).softmax(dim=1).sqrt().numpy()


def generator(name: str) -> Callable[[torch.device], np.ndarray]:
    def likelihoods(device: torch.device) -> np.ndarray:
        proposals = load_generator(name, device).propose([*map(Brief, CONTEXTS, FILES)], 8)
        totals = np.array([[found.total for found in p.judge(TEXTS)] for p in proposals])
        return totals - totals.mean(axis=1, keepdims=True)

    return likelihoods


def ranking(device: torch.device) -> np.ndarray:
    rankings = Ranker(device=device.type).rank_all(PICTURES, TEXTS, CONTEXTS, progress=False)
    return np.array(
        [[s for _, s in sorted((r.text, r.score) for r in one.ranking)] for one in rankings]
    )


def captioning(device: torch.device) -> np.ndarray:
    """Rounding changes which captions are drawn, so this compares the first ones' meaning."""
    index = Path(tempfile.mkdtemp(dir=os.environ["WITCAP_HOME"]))
    build_index(Sources([EXAMPLES / "captions.txt"]), index, device=device.type)
    results = Captioner(index, device=device.type).caption_all(PICTURES, CONTEXTS, progress=False)
    firsts = [result.captions[0].text for result in results]
    return features.sentence_features(load.find_bert(catalogue.MINILM, device), firsts)


# Each with the least cosine that any of its rows may have with the CPU's.
PATHS = {
    "SigLIP": (siglip, 0.99),
    "Inception": (inception, 0.98),
    "BERT": (bert, 0.99),
    "entailment": (entailment, 0.99),
    "SmolVLM": (vision_language, 0.97),
    "lstm": (generator("lstm"), 0.99),
    "t5": (generator("t5"), 0.99),
    "ranking": (ranking, 0.99),
    "captioning": (captioning, 0.7),
}


def agrees(name: str, device: torch.device) -> bool:
    run, least = PATHS[name]
    try:
        os.environ["WITCAP_PRECISION"] = "float32"
        expected = run(torch.device("cpu")).astype(np.float64)
        del os.environ["WITCAP_PRECISION"]
        started = time.perf_counter()
        found = run(device).astype(np.float64)
    except Exception:  # the other paths are still worth running
        traceback.print_exc()
        print(f"{name}: FAILED")
        return False
    cosine = torch.cosine_similarity(*map(torch.from_numpy, (found, expected))).min().item()
    verdict, seconds = "ok" if cosine >= least else "DIFFERS", time.perf_counter() - started
    print(f"{name}: {verdict}, cosine {cosine:.4f} of {least}, {seconds:.1f} s with loading")
    return cosine >= least


def main(kind: str) -> bool:
    device = find_device(kind)
    print(
        f"torch {torch.__version__} on {torch.cuda.get_device_name() if kind == 'cuda' else kind}"
    )
    passed = [agrees(name, device) for name in PATHS]
    if kind == "cuda":
        tests = subprocess.run([sys.executable, "-m", "pytest", "-m", "gpu", "-v"], cwd=ROOT)
        passed.append(not tests.returncode)
    return all(passed)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ["WITCAP_HOME"] = home
        try:
            sys.exit(not main(sys.argv[1] if sys.argv[1:] else "cuda"))
        except WitcapError as error:
            sys.exit(str(error))
