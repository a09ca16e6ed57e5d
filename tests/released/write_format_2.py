"""Write `format-2/`. It runs under commit 8a3a639 alone, whose files and answers these are:

git worktree add ../released 8a3a639
PYTHONPATH=../released:../released/tests python tests/released/write_format_2.py

The pretrained models are format 1's stand-ins. That folder's script is in commit 8a3a639.
"""

import json
import os
import shutil
import tempfile
from dataclasses import replace
from pathlib import Path

FIRST, FOLDER = (Path(__file__).with_name(f"format-{n}").absolute() for n in (1, 2))
os.environ |= {
    "HF_HUB_CACHE": str(FIRST / "hub"),
    "HF_HUB_OFFLINE": "1",
    "WITCAP_HOME": tempfile.mkdtemp(),
}


def write_corpora():
    import toy

    from witcap import Context, Sources
    from witcap.corpus.figures import Corpus
    from witcap.figure import Figure, ImageRef

    def figures(count, seed):
        """Every other one has a record."""
        rows = toy.write_figures(Path(tempfile.mkdtemp(), "rows.tsv"), count, seed)
        for number, figure in enumerate(Sources([rows]).figures()):
            url = f"https://example.org/{figure.context.file_name}"
            record = Context(file_description=f"{figure.caption}. A view.", file_date="1914")
            yield replace(
                figure,
                image=ImageRef(url, url, Path(figure.image.location).read_bytes()),
                context=figure.context if number % 2 else figure.context.over(record),
            )

    def foreign(town, colour):
        url = f"https://example.org/{town}_tower.png"
        text = f"{town} (かっこう, がっこうのとう) is a town with a tower."
        context = Context(town, "Sights", "", text, f"{town}_tower.png", file_creator="Åse Berg")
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


def write_models(run):
    import toy
    from questions import PAUSED_RERANKER, PAUSED_RUN

    from witcap.index import approximate
    from witcap.train import presets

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
    for command in (
        f"{PAUSED_RUN} 20",
        f"{embedder} --preset vse {resnet} --vectors vectors.txt --output models/vse",
        f"{embedder} --epochs 3 --backbone open_clip:hf-hub:stand-in/clip --output models/clip-heads",
        "index build train.db --embedder models/heads --index indexes/flat --images",
        f"{generator} {siglip} --text-encoder stand-in/bert --output models/lstm",
        f"{generator} {siglip} --preset t5 --text-encoder stand-in/t5 --index indexes/flat --output models/t5",
        f"{generator} {resnet} --preset baseline --output models/baseline",
        f"{generator} {siglip} --preset paper --text-encoder stand-in/bert --output models/paper",
        f"train reranker {rows} --embedder models/heads --generator models/lstm --generator models/t5 --index indexes/flat --epochs 5 --output models/reranker",
        f"{PAUSED_RERANKER} 40",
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
    for name in ("red.png", "vectors.txt", "article.html"):
        shutil.copy(FIRST / name, name)
    shown = (FIRST / "captions.txt").read_text("utf-8") + "がっこうのいえ\n"
    Path("captions.txt").write_text(shown, "utf-8")
    write_corpora()
    write_models(run_witcap)
    answers = {name: ask(run_witcap, question) for name, question in QUESTIONS.items()}
    interface = {name: sorted(set(listed())) for name, listed in INTERFACES.items()}
    interface["json"] = {n: sorted(key_paths(ask(run_witcap, q))) for n, q in KEYS_ONLY.items()}
    for name, value in (("answers", answers), ("interface", interface)):
        Path(f"{name}.json").write_text(json.dumps(value, indent=1, ensure_ascii=False) + "\n")
    for path in [*Path().rglob(".*lock"), *Path().rglob("*resume*"), Path("out.jsonl")]:
        if path.parent.name not in ("heads", "matcher") or path.suffix != ".safetensors":
            path.unlink()


if __name__ == "__main__":
    main()
