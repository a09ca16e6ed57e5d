"""The last release, from this checkout's history, as a baseline."""

import subprocess
import sys
import tarfile
from pathlib import Path

COMMIT = "8a3a639"
_ITS_OWN_PACKAGES = ("odfdo", "python-calamine", "snowballstemmer", "batching")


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
    install = (sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target", code)
    subprocess.run([*install, *_ITS_OWN_PACKAGES], check=True)
    subprocess.run([sys.executable, "-m", "compileall", "-q", code / "witcap"], check=True)
    # Its converted weights are of another kind, and neither may drop the other's.
    return "env", f"HF_ASSETS_CACHE={folder / 'assets'}", sys.executable, str(code / "cli.py")
