"""The first release, from this checkout's history, as a baseline."""

import subprocess
import sys
import tarfile
from pathlib import Path

COMMIT = "38bdb6e"


def released_witcap(folder: Path) -> tuple[str, ...]:
    """The command that runs it."""
    archive, code = folder / "release.tar", folder / "release"
    subprocess.run(
        ["git", "archive", "--output", archive, COMMIT],
        cwd=Path(__file__).parent.parent,
        check=True,
    )
    with tarfile.open(archive) as files:
        files.extractall(code, filter="data")
    subprocess.run([sys.executable, "-m", "compileall", "-q", code / "witcap"], check=True)
    return sys.executable, str(code / "cli.py")
