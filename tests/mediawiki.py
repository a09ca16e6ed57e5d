"""Debian's MediaWiki on a loopback port, with Wikipedia's addresses and a few of its templates."""

import json
import os
import shutil
import socket
import subprocess
import zlib
from pathlib import Path
from urllib.parse import quote

import httpx
import tenacity

CODE = Path(os.environ.get("WITCAP_TEST_MEDIAWIKI", "/usr/share/mediawiki"))
FILES = Path(__file__).with_name("mediawiki_files")
PASSWORD = "not a secret at all"
ANYONES_TOKEN = "+\\"


def is_installed():
    return bool(shutil.which("php")) and (CODE / "maintenance/install.php").exists()


class MediaWiki:
    def __init__(self, folder, language="en"):
        self.folder, self.language, self.entities = folder, language, {}
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.host = f"127.0.0.1:{free.getsockname()[1]}"
        self.url = f"http://{self.host}"
        self._client = httpx.Client(base_url=self.url, timeout=120, trust_env=False)

    def __enter__(self):
        install = ["php", CODE / "maintenance/install.php", "--dbtype", "sqlite", "--dbpath", self.folder,
                   "--confpath", self.folder, "--server", self.url, "--scriptpath", "/w", "--skins", "Vector",
                   "--lang", self.language, "--pass", PASSWORD, "Test", "Admin"]  # fmt: skip
        # The installer would otherwise refuse to run beside a wiki that this computer already has.
        own = os.environ | {"MW_CONFIG_FILE": str(self.folder / "LocalSettings.php")}
        subprocess.run(install, check=True, capture_output=True, env=own)
        own |= {"MW_CONFIG_FILE": str(FILES / "settings.php"), "WIKI_FOLDER": str(self.folder)}
        serve = ["php", "-d", "opcache.enable_cli=1", "-S", self.host, "-t", CODE, FILES / "router.php"]  # fmt: skip
        with (self.folder / "php.log").open("wb") as log:
            self._server = subprocess.Popen(serve, env=own, stdout=log, stderr=log)
        try:
            tenacity.Retrying(
                wait=tenacity.wait_fixed(0.1), stop=tenacity.stop_after_delay(30), reraise=True
            )(self._client.get, "/w/api.php?format=json&action=query")
            for path in FILES.glob("*.wiki"):
                self.edit(f"Template:{path.stem}", path.read_text("utf-8"))
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *error):
        self._server.kill()
        self._server.wait()
        self._client.close()

    def api(self, files=None, **fields):
        fields |= {"format": "json", "formatversion": "2"}
        reply = self._client.post("/w/api.php", data=fields, files=files).json()
        assert "error" not in reply, reply
        return reply

    def link(self, title):
        return f"{self.url}/wiki/{quote(title.replace(' ', '_'), safe='/:')}"

    def edit(self, title, text):
        """The new revision's id."""
        reply = self.api(action="edit", title=title, text=text, token=ANYONES_TOKEN)
        return reply["edit"].get("newrevid")

    def upload(self, name, data, text=""):
        files = {"file": (name, data)}
        self.api(files, action="upload", filename=name, text=text, ignorewarnings="1", token=ANYONES_TOKEN)  # fmt: skip

    def commons_file(self, name, data, description, category, captions=(), depicts=()):
        """Upload one with structured data, and give its M-id. `depicts` has items' English names."""
        page = f"{{{{Information|description={description}|date=1914-06-01}}}}[[{category}]]"
        self.upload(name, data, page)
        (found,) = self.api(action="query", titles=f"File:{name}")["query"]["pages"]
        items = {f"Q{zlib.crc32(item.encode())}": item for item in depicts}
        snaks = [{"snaktype": "value", "datavalue": {"value": {"id": item}}} for item in items]
        statements = {"P180": [{"mainsnak": snak, "rank": "normal"} for snak in snaks]}
        labels = {code: {"value": text} for code, text in dict(captions).items()}
        self.entities |= {item: {"labels": {"en": {"value": text}}} for item, text in items.items()}
        self.entities[f"M{found['pageid']}"] = {"labels": labels or [], "statements": statements if items else []}  # fmt: skip
        (self.folder / "entities.json").write_text(json.dumps(self.entities))
        return f"M{found['pageid']}"

    def text(self, title):
        reply = self.api(action="query", prop="revisions", rvprop="content", rvslots="main", titles=title)  # fmt: skip
        return reply["query"]["pages"][0]["revisions"][0]["slots"]["main"]["content"]

    def rendered(self, wikitext):
        """As the classic parser would show it once saved, so that `~~~~` is a signature."""
        reply = self.api(action="parse", text=wikitext, title="Test", pst="1", prop="text")
        return reply["parse"]["text"]

    def requests(self):
        """witcap's, oldest first, each with its `start`, `method` and `address`."""
        log = self.folder / "requests.jsonl"
        return [json.loads(line) for line in log.read_text().splitlines()] if log.exists() else []
