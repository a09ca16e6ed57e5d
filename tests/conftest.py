import contextlib
import functools
import io
import json
import os
import socket
import threading
from dataclasses import dataclass, replace
from pathlib import Path
from types import SimpleNamespace

import hypothesis
import mediawiki
import pytest
import toy
from chat_server import ChatServer
from wiki_server import WikiServer

from witcap.check import judge
from witcap.commands.main import main
from witcap.frozen import load
from witcap.generate.vlm.chat import Answer
from witcap.progress import notes
from witcap.rank.critic import Critic
from witcap.train import presets
from witcap.wiki.client import fetch, pace

ROOT = Path(__file__).parent.parent
# Exact comparisons then hold on any machine.
os.environ["WITCAP_PRECISION"] = "float32"

hypothesis.settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=60,
    suppress_health_check=list(hypothesis.HealthCheck),
)
hypothesis.settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    """The slowest files start first, so that no worker is left alone with one at the end."""
    items.sort(key=lambda item: item.path.name not in ("test_shipped.py", "test_cluster.py"))


@dataclass
class Result:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)

    def assert_error(self, *words, status=1):
        """One line that names the cause, and nothing on stdout."""
        assert (self.status, self.out) == (status, ""), self
        *notes, line = self.err.splitlines()
        assert line.startswith("Error: ") and "--debug" not in line, self
        assert not any("Traceback" in note for note in notes)
        assert all(str(word) in line for word in words), line


def run_witcap(*arguments):
    out, err = io.StringIO(), io.StringIO()
    with (
        contextlib.redirect_stdout(out),
        contextlib.redirect_stderr(err),
        pytest.raises(SystemExit) as stop,
    ):
        main([str(argument) for argument in arguments])
    return Result(stop.value.code, out.getvalue(), err.getvalue())


@pytest.fixture
def witcap():
    return run_witcap


@pytest.fixture(autouse=True, scope="session")
def own_converted_weights(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        folder = str(tmp_path_factory.mktemp("assets"))
        patch.setenv("HF_ASSETS_CACHE", folder)
        patch.setattr("huggingface_hub.constants.HF_ASSETS_CACHE", folder)
        yield


@pytest.fixture(autouse=True)
def own_folders(tmp_path, tmp_path_factory, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("WITCAP_HOME", str(tmp_path_factory.mktemp("home")))
    for name in ("INDEX", "API_URL", "API_KEY", "API_TIMEOUT", "CACHE_GB"):
        monkeypatch.delenv(f"WITCAP_{name}", raising=False)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1,localhost")
    monkeypatch.setattr(pace, "API_SECONDS", 0)


@pytest.fixture(autouse=True)
def no_downloads(request, monkeypatch):
    """Stand-ins take the shipped models' place, so a command must not fetch those ahead."""
    if not request.node.get_closest_marker("shipped"):
        monkeypatch.setattr("witcap.commands.loading.download", lambda models: None)


@pytest.fixture(autouse=True)
def reader(request, monkeypatch):
    """Outside the shipped models' tests, a stand-in takes the default checker's place."""
    if request.node.get_closest_marker("shipped"):
        return None
    real, stand_in = judge.find_model, toy.WordReader()
    monkeypatch.setattr(
        judge,
        "find_model",
        lambda name, *more: stand_in if name == "checker" else real(name, *more),
    )
    return stand_in


@pytest.fixture(autouse=True)
def critic(request, monkeypatch):
    """And another takes the default critic's."""
    if request.node.get_closest_marker("shipped"):
        return None
    real, stand_in = Critic.load, toy.ListedCritic()
    monkeypatch.setattr(
        Critic, "load", lambda found, on: stand_in if found.name == "critic" else real(found, on)
    )
    return stand_in


@pytest.fixture
def users_precision(monkeypatch, tmp_path_factory, worker_id):
    """For end-to-end tests of the shipped models, whose conversions the workers share."""
    own = tmp_path_factory.getbasetemp()
    folder = str((own if worker_id == "master" else own.parent) / "converted")
    monkeypatch.setenv("HF_ASSETS_CACHE", folder)
    monkeypatch.setattr("huggingface_hub.constants.HF_ASSETS_CACHE", folder)
    monkeypatch.delenv("WITCAP_PRECISION")


@pytest.fixture
def noted(monkeypatch):
    """The warnings that the library gives outside a command."""
    messages = []
    monkeypatch.setattr(notes, "warning", lambda text, *values: messages.append(text % values))
    return messages


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """An empty cache of Hugging Face's, with no network behind it and no model in memory."""
    monkeypatch.setattr(load, "_loaded", {})
    monkeypatch.setattr(load, "_latest", [])
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)

    def publish(repository, revision):
        """The folder of a new commit, which the main branch then points to."""
        folder = tmp_path / "hub" / f"models--{repository.replace('/', '--')}"
        (folder / "refs").mkdir(parents=True, exist_ok=True)
        (folder / "refs/main").write_text(revision)
        (folder / "snapshots" / revision).mkdir(parents=True)
        return folder / "snapshots" / revision

    return publish


@pytest.fixture
def wiki(monkeypatch):
    monkeypatch.setattr(fetch, "BACKOFF_SECONDS", 0.02)
    with WikiServer() as server:
        yield server
        server.shutdown()


@pytest.fixture(scope="session")
def real_wikis(tmp_path_factory):
    """Gives the real MediaWiki of a language, which tests share: each must use its own titles."""
    if not mediawiki.is_installed():
        reason = "MediaWiki isn't installed: apt-get install mediawiki php-sqlite3 php-gd"
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
    with contextlib.ExitStack() as stack:

        @functools.cache
        def started(language):
            wiki = mediawiki.MediaWiki(tmp_path_factory.mktemp("mediawiki"), language)
            stack.enter_context(wiki)
            for colour in toy.COLOURS:
                page = "{{Information|description={{en|1=A tower in Kalo}}|date=1914-06-01}}"
                wiki.upload(f"{colour}.png", toy.image_bytes(colour, size=(600, 400)), page)
            return wiki

        yield started


@pytest.fixture
def real_wiki(real_wikis):
    return real_wikis("en")


@pytest.fixture
def chat(monkeypatch):
    """A model's server, which `$WITCAP_API_URL` names."""
    with ChatServer() as server:
        monkeypatch.setenv("WITCAP_API_URL", f"{server.url}/v1")
        yield server
        server.shutdown()


@pytest.fixture
def small_model(monkeypatch):
    """Stands in for the default vision-language model. Set `says` and `subjects`, and read `asked`."""
    model = SimpleNamespace(key="small", load=lambda: None, says=["A red house."], asked=[])
    monkeypatch.setattr("witcap.caption.alt.Pipeline", lambda **options: model.writer)
    model.subjects, model.writer = [], SimpleNamespace()
    model.writer.caption_figures = lambda *_, **__: [SimpleNamespace(captions=model.subjects)]

    def answers(picture, question, count):
        model.asked.append(question)
        return [Answer(text) for text in model.says]

    model.answers = answers
    monkeypatch.setattr("witcap.generate.load.find_vlm", lambda name, device: None)
    monkeypatch.setattr("witcap.generate.load.LocalModel", lambda vlm: model)
    return model


@pytest.fixture(scope="session")
def shared():
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the real Wikipedia samples in ../shared/data aren't here")
    return folder


@dataclass
class Toy:
    folder: Path

    def __getattr__(self, name):
        return self.folder / {"train": "train.tsv", "val": "val.tsv"}.get(name, name)

    @property
    def image(self):
        return min((self.folder / "images").iterdir())

    @property
    def caption_options(self):
        return ["--generator", self.generator, "--reranker", self.reranker, "--index", self.index]

    @property
    def rank_options(self):
        return ["--reranker", self.matcher]


@pytest.fixture(scope="session")
def stand_ins(tmp_path_factory):
    """The toy data and the untrained tiny encoders."""
    files = Toy(tmp_path_factory.mktemp("toy"))
    toy.write_figures(files.train, 240, seed=1)
    toy.write_figures(files.val, 16, seed=2)
    toy.save_siglip(files.siglip)
    toy.save_bert(files.bert)
    toy.save_t5(files.t5)
    return files


@pytest.fixture(scope="session")
def tiny(stand_ins, tmp_path_factory):
    """Every model, trained small through the real commands, and an index."""
    files = stand_ins
    rows = [files.train, "--val", files.val]
    settings, schedule = presets.GENERATORS["lstm"]
    small = replace(settings, embedding=48, hidden=64, dropout=0.05, max_words=10, max_tags=4)
    commands = [
        ["train", "embedder", *rows, "--backbone", files.siglip, "--output", files.embedder,
         "--epochs", 40, "--batch-size", 32, "--learning-rate", 0.02, "--loss", "sum", "--margin", 0.2],
        ["index", "build", files.train, "--embedder", files.embedder, "--index", files.index, "--images"],
        ["train", "generator", *rows, "--image-encoder", files.siglip, "--text-encoder", files.bert,
         "--output", files.generator, "--epochs", 14, "--batch-size", 16, "--learning-rate", 0.006],
        ["train", "reranker", *rows, "--embedder", files.embedder, "--generator", files.generator,
         "--index", files.index, "--output", files.reranker, "--epochs", 5],
        ["train", "reranker", *rows, "--preset", "match", "--embedder", files.embedder,
         "--text-encoder", files.bert, "--output", files.matcher, "--epochs", 40],
    ]  # fmt: skip
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WITCAP_HOME", str(tmp_path_factory.mktemp("home")))
        patch.setitem(presets.GENERATORS, "lstm", (small, schedule))
        for command in commands:
            result = run_witcap("--debug", *command)
            assert result.status == 0, result.err
    return files


@pytest.fixture
def caption(witcap, tiny):
    Path("Kalo_tower.png").write_bytes(toy.image_bytes("blue"))
    return lambda *more, image="Kalo_tower.png": witcap(
        "caption", image, *tiny.caption_options, *more
    )


@pytest.fixture(scope="session")
def t5_command(tiny):
    return ["train", "generator", tiny.train, "--val", tiny.val, "--preset", "t5", "--index", tiny.index,
            "--image-encoder", tiny.siglip, "--text-encoder", tiny.t5, "--learning-rate", 0.004]  # fmt: skip


@pytest.fixture(scope="session")
def adapter(tiny, t5_command, tmp_path_factory):
    """The t5 preset, trained small."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WITCAP_HOME", str(tmp_path_factory.mktemp("home")))
        settings, schedule = presets.GENERATORS["t5"]
        patch.setitem(
            presets.GENERATORS, "t5", (replace(settings, dropout=0.05, max_tags=4), schedule)
        )
        result = run_witcap("--debug", *t5_command, "--epochs", 26, "--output", tiny.adapter)
    assert result.status == 0, result.err
    return tiny.adapter


@pytest.fixture
def article_url(wiki):
    wiki.route("/w/rest.php/v1/page/Kalo/html", toy.article(wiki).encode())
    return f"{wiki.url}/wiki/Kalo"


@dataclass
class Site:
    url: str
    service: object


@pytest.fixture
def site(request, tiny, wiki):
    """The web app on a loopback port, allowed to fetch from `wiki` and any `real_wiki`."""
    import uvicorn

    from witcap import Captioner, Ranker
    from witcap.web.app import create_app
    from witcap.web.service import Service

    captioner = Captioner(tiny.index, [tiny.generator], tiny.reranker)
    wikis = (request.getfixturevalue(n) for n in ("wiki", "real_wiki") if n in request.fixturenames)
    service = Service(captioner, Ranker(reranker=tiny.matcher), [one.host for one in wikis])
    server = uvicorn.Server(uvicorn.Config(create_app(service), log_config=None))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=[[listener]])
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread.start()
        yield Site(url, service)
        server.should_exit = True
        thread.join()
