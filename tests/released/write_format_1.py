"""Write `format-1/`. It runs under commit 38bdb6e alone, whose files and answers these are:

git worktree add ../released 38bdb6e
PYTHONPATH=../released:../released/tests python tests/released/write_format_1.py
"""

import json
import os
import shutil
import tempfile
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

FOLDER = Path(__file__).with_name("format-1").absolute()
os.environ |= {
    "HF_HUB_CACHE": str(FOLDER / "hub"),
    "HF_HUB_OFFLINE": "1",
    "WITCAP_HOME": tempfile.mkdtemp(),
}
REVISION = "1" * 40
SHOWN = "A red house\nThe old blue tower of Kalo\nA green bridge in दिल्ली\nA red がっこう house\n"


def snapshot(name):
    repository = FOLDER / f"hub/models--stand-in--{name}"
    (repository / "refs").mkdir(parents=True)
    (repository / "refs/main").write_text(REVISION)
    (repository / "snapshots" / REVISION).mkdir(parents=True)
    return repository / "snapshots" / REVISION


def write_frozen_models():
    import open_clip
    import timm
    import torch
    import toy
    from safetensors.torch import save_file
    from timm.models._hub import save_for_hf

    toy.save_siglip(snapshot("siglip"))
    toy.save_bert(snapshot("bert"), width=16)
    toy.save_t5(snapshot("t5"))
    torch.manual_seed(0)
    size = {"channels": [8, 8, 8, 16], "stem_width": 8, "zero_init_last": False}
    model = timm.create_model("test_resnet", num_classes=2, **size)
    save_for_hf(model, snapshot("resnet"), model_args=size, safe_serialization=True)
    config = {
        "embed_dim": 8,
        "vision_cfg": {"image_size": 16, "layers": 1, "width": 8, "head_width": 4, "patch_size": 8},
        "text_cfg": {"context_length": 16, "width": 3, "heads": 1, "layers": 1},
    }
    folder = snapshot("clip")
    (folder / "open_clip_config.json").write_text(json.dumps({"model_cfg": config}))
    save_file(open_clip.CLIP(**config).half().state_dict(), folder / "open_clip_model.safetensors")


def write_corpora():
    import toy

    from witcap import Context, Sources
    from witcap.corpus.figures import Corpus
    from witcap.figure import Figure, ImageRef

    def figures(count, seed):
        rows = toy.write_figures(Path(tempfile.mkdtemp(), "rows.tsv"), count, seed)
        for figure in Sources([rows]).figures():
            url = f"https://example.org/{figure.context.file_name}"
            yield replace(
                figure, image=ImageRef(url, url, Path(figure.image.location).read_bytes())
            )

    def foreign(town, colour):
        url = f"https://example.org/{town}_tower.png"
        text = f"{town} (かっこう, がっこう) is a town with a tower."
        context = Context(town, "Sights", "", text, f"{town}_tower.png")
        return Figure(ImageRef(url, url, toy.image_bytes(colour)), f"A tower in {town}", context)

    parts = {
        "train.db": [*figures(160, 1), foreign("मुंबई", "black"), foreign("ごんべ", "white")],
        "val.db": [*figures(3, 2), foreign("दिल्ली", "orange")],
        "downloads.db": [Figure(ImageRef(*["https://example.org/Gone.png"] * 2), "A lost view")],
    }
    for name, rows in parts.items():
        with Corpus.writing(Path(name)) as corpus:
            corpus.add(rows)
    with Corpus.writing(Path("downloads.db")) as corpus, corpus.db.conn as db:
        db.execute("insert into downloads select location, 'failed', 'HTTP 404' from figures")
    Path("red.png").write_bytes(toy.image_bytes("red"))
    Path("captions.txt").write_text(SHOWN, "utf-8")
    toy.save_word_vectors(Path("vectors.txt"))
    with Path("vectors.txt").open("a", encoding="utf-8") as file:
        file.writelines(f"{word}{' 0.5 -1' * 6}\n" for word in ("द", "ल", "かっこう"))
    wiki = SimpleNamespace(host="example.org", url="https://example.org", upload=lambda *_: None)
    Path("article.html").write_text(toy.article(wiki), "utf-8")


def write_models(run):
    import toy
    from questions import PAUSED_RUN

    from witcap import presets
    from witcap.index import approximate

    def shrink(table, name, **sizes):
        table[name] = (replace(table[name][0], **sizes), table[name][1])

    shrink(presets.EMBEDDERS, "vse", width=16)
    shrink(presets.GENERATORS, "lstm", embedding=32, hidden=48, dropout=0.05, max_tags=4)
    shrink(presets.GENERATORS, "t5", adapter_rank=8, dropout=0.05, max_tags=4)
    for name in ("baseline", "paper"):
        shrink(presets.GENERATORS, name, embedding=16, hidden=24, layers=2, crops=2, max_words=10)
    rows = "train.db --val val.db"
    generator = f"train generator {rows} --batch-size 16 --learning-rate 0.006 --epochs 20"
    embedder = f"train embedder {rows} --batch-size 32 --learning-rate 0.02"
    siglip, resnet = (
        "--image-encoder stand-in/siglip",
        "--image-encoder timm:hf-hub:stand-in/resnet",
    )
    ranker = f"train reranker {rows} --embedder models/heads"
    for command in (
        f"{PAUSED_RUN} 20",
        f"{embedder} --preset vse {resnet} --vectors vectors.txt --output models/vse",
        f"{embedder} --epochs 3 --backbone open_clip:hf-hub:stand-in/clip --output models/clip-heads",
        "index build train.db --embedder models/heads --index indexes/flat --images",
        f"{generator} {siglip} --text-encoder stand-in/bert --output models/lstm",
        f"{generator} {siglip} --preset t5 --text-encoder stand-in/t5 --index indexes/flat --output models/t5",
        f"{generator} {resnet} --preset baseline --output models/baseline",
        f"{generator} {siglip} --preset paper --text-encoder stand-in/bert --output models/paper",
        f"{ranker} --generator models/lstm --generator models/t5 --index indexes/flat --epochs 5 --output models/reranker",
        f"{ranker} --preset match --text-encoder stand-in/bert --epochs 40 --output models/matcher",
    ):
        result = run("--debug", *command.split())
        assert result.status == 0, result.err
        print(command, result.err.splitlines()[-1])

    # These types are chosen for 10,000 captions and more, which would make large files.
    many = Path(tempfile.mkdtemp(), "many.txt")
    many.write_text(
        "\n".join(f"A {c} {t} {w}" for c in toy.COLOURS for t in toy.THINGS for w in toy.WORDS[:9])
    )
    types = {"sq8": "Pad48,IVF8,SQ8", "sq4": "Pad48,IVF8,SQ4", "pq": "OPQ48_48,IVF8,PQ48"}
    for name, index_type in types.items():
        approximate.choose_type = lambda *_, chosen=index_type: chosen
        result = run(
            "index", "build", many, "--embedder", "models/heads", "--index", f"indexes/{name}"
        )
        assert result.status == 0, result.err


def main():
    from conftest import run_witcap
    from questions import INTERFACES, KEYS_ONLY, QUESTIONS, ask, key_paths

    shutil.rmtree(FOLDER, ignore_errors=True)
    FOLDER.mkdir()
    os.chdir(FOLDER)
    write_frozen_models()
    write_corpora()
    write_models(run_witcap)
    answers = {name: ask(run_witcap, question) for name, question in QUESTIONS.items()}
    interface = {name: sorted(set(listed())) for name, listed in INTERFACES.items()}
    interface["json"] = {n: sorted(key_paths(ask(run_witcap, q))) for n, q in KEYS_ONLY.items()}
    for name, value in (("answers", answers), ("interface", interface)):
        Path(f"{name}.json").write_text(json.dumps(value, indent=1, ensure_ascii=False) + "\n")
    for path in [*Path().rglob(".*lock"), *Path().rglob("resume.*"), Path("out.jsonl")]:
        if path != Path("models/heads/resume.safetensors"):
            path.unlink()


if __name__ == "__main__":
    main()
