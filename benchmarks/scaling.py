"""`data import` and `index build` at ten times the rows, with random vectors in the cache."""

import tempfile
from pathlib import Path

from measure import WITCAP, in_own_process, measure

COUNTS = (10_000, 100_000)
TEXT = "The town lies on a river, and has a bridge and a church. " * 8


def prepare(folder: Path, count: int) -> None:
    from synthetic import fill

    with (folder / "rows.tsv").open("w") as file:
        file.write(
            "image_url\tpage_title\tcaption_reference_description\tcontext_section_description\n"
        )
        file.writelines(f"{n}.jpg\tTown {n}\tView {n}\t{n} {TEXT}\n" for n in range(count))
    fill(folder, "text", [f"View {number}".encode() for number in range(count)])


def main() -> None:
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
    main()
