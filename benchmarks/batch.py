"""`caption --batch` with no cached features: its speed beside the first release's, and its memory.

usage: batch.py speed|memory ROWS.tsv...
"""

import csv
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from measure import WITCAP, Cost, measure, processor
from release import COMMIT, released_witcap

CAPTIONS = Path(__file__).parent.parent / "data/examples/captions.txt"


class Runs:
    def __init__(self, folder: Path, sources: Sequence[Path]) -> None:
        self.folder, self.rows = folder, []
        for source in sources:
            with source.open(encoding="utf-8", newline="") as file:
                self.rows += [
                    row | {"image_url": source.absolute().parent / row["image_url"]}
                    for row in csv.DictReader(file, delimiter="\t")
                ]

    def prepare(self, witcap: Sequence[str]) -> Path:
        """Its index. Models are downloaded and converted before anything is timed."""
        index = Path(tempfile.mkdtemp(dir=self.folder))
        measure(*witcap, "index", "build", CAPTIONS, "--index", index, home=self.folder)
        self.run(witcap, index, 1)
        return index

    def run(self, witcap: Sequence[str], index: Path, count: int) -> Cost:
        if len(self.rows) < count:
            raise SystemExit(f"There are {len(self.rows)} rows, and this needs {count}.")
        home = Path(tempfile.mkdtemp(dir=self.folder))
        with (home / "rows.tsv").open("w", encoding="utf-8", newline="") as file:
            table = csv.DictWriter(file, list(self.rows[0]), delimiter="\t")
            table.writeheader()
            table.writerows(self.rows[:count])
        files = ("--batch", home / "rows.tsv", "--output", home / "out.jsonl", "--index", index)
        return measure(*witcap, "caption", *files, home=home)


def speed(runs: Runs, count: int = 200) -> None:
    """Today's runs before and after the release's, so that a drift in the load touches both."""
    old = released_witcap(runs.folder)
    ours, theirs = runs.prepare(WITCAP), runs.prepare(old)
    turns = ((WITCAP, ours), (old, theirs), (WITCAP, ours))
    before, released, after = (runs.run(*turn, count) for turn in turns)
    for label, cost in (("today", before), (COMMIT, released), ("today again", after)):
        print(f"{label}: {count / cost.seconds:.2f} rows a second, {cost.gigabytes:.2f} GB")
    print(f"{2 * released.seconds / (before.seconds + after.seconds):.2f}× the release's speed")


def memory(runs: Runs) -> None:
    index = runs.prepare(WITCAP)
    for count in (100, 1000):
        cost = runs.run(WITCAP, index, count)
        print(f"{count} rows: {cost.gigabytes:.2f} GB, {cost.seconds:.0f} s", flush=True)


if __name__ == "__main__":
    print(processor())
    with tempfile.TemporaryDirectory() as name:
        job = {"speed": speed, "memory": memory}[sys.argv[1]]
        job(Runs(Path(name), [*map(Path, sys.argv[2:])]))
