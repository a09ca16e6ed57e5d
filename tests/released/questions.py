"""What a release is asked about its own files, and how its interface is listed."""

import inspect
import json
from dataclasses import fields, is_dataclass
from pathlib import Path
from unittest.mock import Mock

import click

import witcap
from witcap.commands.main import witcap as root
from witcap.web.app import create_app
from witcap.web.service import Service

INDEXES = ("flat", "sq8", "sq4", "pq")
EMBEDDERS = ("heads", "vse", "clip-heads")
GENERATORS = ("lstm", "t5", "baseline", "paper")

_DOCUMENTED = ("caption", "alt", "check", "rank", "image_vectors", "text_vectors", "to_frame")
_BATCH = "caption --batch val.db --output out.jsonl --index indexes/flat --reranker models/reranker"
_CAPTION = "--index indexes/flat --reranker models/reranker --generator models/lstm"
_RANK = "--reranker models/matcher"

# Each runs in a copy of a release's folder.
QUESTIONS = {
    "corpus": "data info --corpus val.db --json",
    **{f"index {n}": f"index query red.png --index indexes/{n} --json" for n in INDEXES},
    **{f"manifest {n}": f"index info --index indexes/{n} --json" for n in INDEXES},
    "index images": "search red --index indexes/flat --top 3 --json",
    **{
        f"embedder {n}": f"rank red.png captions.txt --embedder models/{n} {_RANK} --json"
        for n in EMBEDDERS
    },
    **{
        f"generator {n}": f"{_BATCH} --generator models/{n} --without rerank -n 2"
        for n in GENERATORS
    },
    "reranker": f"{_BATCH} --generator models/lstm --generator models/t5",
    "matcher": f"match val.db captions.txt --output out.jsonl {_RANK}",
}
# Only the keys of these answers are a promise.
KEYS_ONLY = {
    "caption": f"caption red.png --title Kalo --json {_CAPTION}",
    "page": f"page article.html --offline --json {_CAPTION} --matcher models/matcher",
    "check": "check red.png Kalo --description Kalo --without image --without entailment --json",
    "search": "search red red.png --embedder models/heads --json",
    "data info --failures": "data info --corpus downloads.db --failures --json",
    "eval captions": f"eval captions val.db --json --vectors vectors.txt {_CAPTION}",
    "eval ranking": f"eval ranking val.db --json {_RANK}",
}
PAUSED_RUN = (
    "train embedder train.db --val val.db --backbone stand-in/siglip --output models/heads "
    "--batch-size 32 --learning-rate 0.02 --margin 0.2 --epochs"
)
PAUSED_RERANKER = (
    "train reranker train.db --val val.db --embedder models/heads --preset match "
    "--text-encoder stand-in/bert --output models/matcher --epochs"
)


def ask(run, question):
    result = run("--debug", *question.split())
    if "--output" in question:
        return [json.loads(line) for line in Path("out.jsonl").read_text("utf-8").splitlines()]
    return json.loads(result.out)


def key_paths(value, prefix=""):
    if isinstance(value, list):
        return {path for item in value for path in key_paths(item, f"{prefix}[]")}
    if isinstance(value, dict):
        return {prefix} | {p for k, v in value.items() for p in key_paths(v, f"{prefix}.{k}")}
    return {prefix}


def commands(group=root, prefix="witcap"):
    for name, command in group.commands.items():
        yield f"{prefix} {name}", command
        if isinstance(command, click.Group):
            yield from commands(command, f"{prefix} {name}")


def command_line():
    """One line for each thing that a script could rely on."""
    for name, command in [("witcap", root), *commands()]:
        yield name
        arguments = [p for p in command.params if isinstance(p, click.Argument)]
        for place, argument in enumerate(arguments, 1):
            yield f"{name} <argument {place}>"
            yield from [f"{name} <argument {place}>..."] * (argument.nargs == -1)
        for option in (p for p in command.params if isinstance(p, click.Option)):
            for flag in option.opts:
                yield f"{name} {flag}{'' if option.is_flag else ' <value>'}"
                yield from [f"{name} {flag} <repeated>"] * option.multiple
                yield from (f"{name} {flag} {c}" for c in getattr(option.type, "choices", ()))


def routes():
    document = create_app(Service(Mock(), Mock(), checker=Mock())).openapi()

    def paths(schema, prefix):
        yield prefix
        if "$ref" in schema:
            schema = document["components"]["schemas"][schema["$ref"].rpartition("/")[2]]
        for name, field in schema.get("properties", {}).items():
            yield from paths(field, f"{prefix}.{name}")
        if "items" in schema:
            yield from paths(schema["items"], f"{prefix}[]")

    for route, methods in document["paths"].items():
        for method, facts in methods.items():
            bodies = {"request": facts.get("requestBody"), **facts["responses"]}
            for name, body in bodies.items():
                schema = (body or {}).get("content", {}).get("application/json", {}).get("schema")
                yield from paths(schema or {}, f"{method.upper()} {route} {name}")


def python_names():
    """Each public name, with the fields of results and the methods that the docs show."""
    for name in witcap.__all__:
        yield name
        value = getattr(witcap, name)
        if inspect.isclass(value) and issubclass(value, Exception):
            yield from (f"{name} is a {base.__name__}" for base in value.__mro__[1:-1])
        elif is_dataclass(value):
            yield from (f"{name}.{f.name}" for f in fields(value) if not f.name.startswith("_"))
        for member, method in inspect.getmembers(value, inspect.isfunction):
            if member.removesuffix("_all") in _DOCUMENTED:
                yield from (f"{name}.{member}({p}=)" for p in inspect.signature(method).parameters)


INTERFACES = {"command line": command_line, "routes": routes, "python": python_names}
