"""Kill `index build` at 20 random moments: the old index must answer, and the resumed one agree.

usage: kills.py CAPTION_ROWS
"""

import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from measure import WITCAP, measure

from witcap.images.file import ImageFile
from witcap.index.search import Index
from witcap.sources.read import Sources

EXAMPLES = Path(__file__).parent.parent / "data/examples"
PHOTO = ImageFile("photo", (EXAMPLES / "astronaut.jpg").read_bytes())
KILLS, CAPTIONS = 20, 240


def answer(index: Path) -> list[object]:
    return [*Index(index, "cpu").neighbours(PHOTO, CAPTIONS)]


def main(rows: str, folder: Path) -> None:
    source, index = folder / "captions.txt", folder / "index"
    source.write_text("\n".join(f.caption for f in Sources([rows], limit=CAPTIONS).figures()))
    build = [*WITCAP, "index", "build", str(source), "--index"]
    seconds = measure(*build, folder / "unbroken", home=folder / "first").seconds
    os.environ["WITCAP_HOME"] = str(folder / "second")
    new = answer(folder / "unbroken")
    chance, kills, runs = random.Random(0), 0, 0
    while kills < KILLS:
        home = folder / f"run-{(runs := runs + 1)}"
        measure(*WITCAP, "index", "build", EXAMPLES / "captions.txt", "--index", index, home=home)
        old, status = answer(index), None
        while status != 0:
            environment = os.environ | {"WITCAP_HOME": str(home)}
            process = subprocess.Popen([*build, index], env=environment, stderr=subprocess.DEVNULL)
            if kills < KILLS:
                time.sleep(chance.uniform(0.1, 0.7) * seconds)
                process.kill()
            if (status := process.wait()) > 0:
                raise SystemExit("A resumed build failed.")
            kills += status < 0
            if answer(index) not in ([old, new] if status else [new]):
                raise SystemExit(f"After {kills} kills the index gives other results.")
    print(f"{kills} kills over {runs} builds: the index always answered, and each ended the same.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(sys.argv[1], Path(name))
