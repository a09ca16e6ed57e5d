"""Batches with no cached features.

usage: batch.py speed|memory|cores|check ROWS.tsv...

speed: `caption` beside the last release. memory: `caption` on 100 and on 1,000 rows.
cores: `caption` on one core, on all, and beside a busy program. check: `check` beside float32.
"""

import csv
import subprocess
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
        return self.command((*witcap, "caption", "--index", index), count)

    def command(self, command: Sequence[object], count: int) -> Cost:
        if len(self.rows) < count:
            raise SystemExit(f"There are {len(self.rows)} rows, and this needs {count}.")
        home = Path(tempfile.mkdtemp(dir=self.folder))
        with (home / "rows.tsv").open("w", encoding="utf-8", newline="") as file:
            table = csv.DictWriter(file, list(self.rows[0]), delimiter="\t")
            table.writeheader()
            table.writerows(self.rows[:count])
        files = ("--batch", home / "rows.tsv", "--output", home / "out.jsonl")
        return measure(*command, *files, home=home)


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


def cores(runs: Runs, count: int = 30) -> None:
    index = runs.prepare(WITCAP)
    costs = {
        "all cores": runs.run(WITCAP, index, count),
        "one core": runs.run(("env", "OMP_NUM_THREADS=1", *WITCAP), index, count),
    }
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as other:
        try:
            costs["beside a busy program"] = runs.run(WITCAP, index, count)
        finally:
            other.kill()
    for label, cost in costs.items():
        print(f"{label}: {count / cost.seconds:.2f} rows a second")


def check(runs: Runs, count: int = 200) -> None:
    """In float32 the same passes go through transformers' own modules."""
    ours = (*WITCAP, "check", "--without", "image")
    runs.command(ours, 10)
    turns = (ours, ("env", "WITCAP_PRECISION=float32", *ours), ours)
    before, plain, after = (runs.command(turn, count) for turn in turns)
    for label, cost in (("int8", before), ("float32", plain), ("int8 again", after)):
        print(f"{label}: {count / cost.seconds:.2f} rows a second, {cost.gigabytes:.2f} GB")
    print(f"{2 * plain.seconds / (before.seconds + after.seconds):.2f}× the speed of float32")


if __name__ == "__main__":
    print(processor())
    with tempfile.TemporaryDirectory() as name:
        job = {"speed": speed, "memory": memory, "cores": cores, "check": check}[sys.argv[1]]
        job(Runs(Path(name), [*map(Path, sys.argv[2:])]))
