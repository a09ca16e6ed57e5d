"""Time and memory at ten times the input.

usage: scaling.py [text] [image] [rows]

`text` parses articles, converts dumps and splits sentences. `image` decodes a 256-megapixel PNG.
`rows` runs `data import` and `index build`, with random vectors in the cache. The default is all.
"""

import sys
import tempfile
import timeit
from collections.abc import Callable
from pathlib import Path

from measure import WITCAP, in_own_process, measure

COUNTS = (10_000, 100_000)
TEXT = "The town lies on a river, and has a bridge and a church. " * 8
FIGURE = (
    "<p>The mill ground barley in {0}.</p><figure typeof='mw:File'><img src='{0}.jpg'/>"
    "<figcaption>The mill by the weir in {0}</figcaption></figure>"
)
SIDE = 16_000


def parse(count: int, _: Path) -> Callable[[], object]:
    from witcap.wiki.read.parsoid import parse_article

    html = f"<section data-mw-section-id='0'>{''.join(map(FIGURE.format, range(count)))}</section>"
    return lambda: parse_article(html, "article")


def convert(count: int, folder: Path) -> Callable[[], object]:
    from witcap import Sources

    page = "[[File:A.jpg|The mill by the weir]]" + "It is {{convert|4|m}} high. " * count
    (dump := folder / "dump.xml").write_text(
        f"<mediawiki><page><revision><text>{page}</text></revision></page></mediawiki>"
    )
    return lambda: list(Sources([dump]).rows())


def split(text: str) -> Callable[[], object]:
    from witcap.text.sentences import sentences

    return lambda: sentences(text)


def text() -> None:
    steps = {
        "article parsing, figures": (500, parse),
        "dump conversion, templates": (300, convert),
        "sentence splitting, paragraphs": (200, lambda count, _: split(TEXT * count)),
        "sentence splitting, spaces": (40_000, lambda count, _: split(f"A{' ' * count}b")),
    }
    with tempfile.TemporaryDirectory() as name:
        for label, (count, step) in steps.items():
            small, large = (
                min(timeit.repeat(step(size, Path(name)), number=1, repeat=7))
                for size in (count, 10 * count)
            )
            print(f"{label}: {count} in {small:.4f} s, ten times in {large / small:.1f}× that")


def save_png(path: Path) -> None:
    from PIL import Image

    Image.new("RGBA", (SIDE, SIDE), "red").save(path, compress_level=1)


def image() -> None:
    with tempfile.TemporaryDirectory() as name:
        in_own_process(save_png, path := Path(name, "large.png"))
        script = (
            "from witcap.commands.process import admit_large_images; admit_large_images()\n"
            f"from witcap.images.decode import decode; decode(open({str(path)!r}, 'rb').read(), '')"
        )
        cost = measure(sys.executable, "-c", script, home=Path(name))
        print(
            f"a PNG of {SIDE**2 // 10**6} megapixels: {cost.seconds:.1f} s, {cost.gigabytes:.2f} GB"
        )


def prepare(folder: Path, count: int) -> None:
    from synthetic import fill

    with (folder / "rows.tsv").open("w") as file:
        file.write(
            "image_url\tpage_title\tcaption_reference_description\tcontext_section_description\n"
        )
        file.writelines(f"{n}.jpg\tTown {n}\tView {n}\t{n} {TEXT}\n" for n in range(count))
    fill(folder, "text", [f"View {number}".encode() for number in range(count)])


def rows() -> None:
    first = {}
    for count in COUNTS:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            in_own_process(prepare, folder, count)
            corpus, index = folder / "corpus.db", folder / "index"
            for label, command in {
                "import": ("data", "import", folder / "rows.tsv", "--corpus", corpus),
                "build": ("index", "build", corpus, "--index", index),
            }.items():
                cost = measure(*WITCAP, *command, home=folder)
                ratio = cost.seconds / first.setdefault(label, cost).seconds
                size = sum(path.stat().st_size for path in index.rglob("*.faiss")) / 1e9
                print(
                    f"{label}, {count} rows: {cost.seconds:.1f} s ({ratio:.1f}×), "
                    f"{cost.gigabytes - size:.2f} GB beside {size:.2f} GB of index"
                )


if __name__ == "__main__":
    for part in (text, image, rows):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
