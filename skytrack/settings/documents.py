"""Reads the YAML that users write, and says plainly what is wrong with it."""

import difflib
from collections.abc import Hashable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar, get_args

import yaml
from pydantic import BaseModel, ValidationError

from skytrack.errors import UserError

Schema = TypeVar("Schema", bound=BaseModel)

MAX_BYTES = 1_000_000
MAX_DEPTH = 16


class _Loader(yaml.SafeLoader):
    """Refuses what would be misread in silence or would take unbounded time."""

    depth = 0

    def compose_node(self, parent: yaml.Node | None, index: Any) -> yaml.Node:
        line = self.line + 1
        if self.check_event(yaml.AliasEvent):
            raise yaml.YAMLError(f"line {line}: aliases (*name) are not supported")
        if self.depth >= MAX_DEPTH:
            raise yaml.YAMLError(f"line {line}: nested more than {MAX_DEPTH} deep")
        self.depth += 1
        node = super().compose_node(parent, index)
        self.depth -= 1
        return node

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.YAMLError(f"line {key.start_mark.line + 1}: '{key.value}' is set twice")
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


# Every scalar but null stays text, for pydantic to convert by the field's type. YAML 1.1 would read
# 010 as 8, 1:30 as 90, and `on` as true wherever they stood.
_Loader.yaml_implicit_resolvers = {
    first: [(tag, pattern) for tag, pattern in resolvers if tag.endswith(":null")]
    for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
}


def read_yaml(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise UserError(f"cannot read {path}: {error.strerror}") from error
    if len(data) > MAX_BYTES:
        raise UserError(f"{path} is larger than {MAX_BYTES // 1_000_000} MB")
    # Text copied from a web page has no-break spaces, which YAML takes for letters.
    document = _parse(data.replace("\N{NO-BREAK SPACE}".encode(), b" "), str(path)) or {}
    if not isinstance(document, dict):
        raise UserError(f"{path} must hold lines of the form 'key: value'")
    return document


def _parse(data: bytes | str, source: str) -> Any:
    try:
        return yaml.load(data, _Loader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else "?"
        raise UserError(f"{source}: line {line}: {error.problem}") from error
    except yaml.reader.ReaderError as error:
        raise UserError(f"{source} is not UTF-8 text: {error.reason}") from error
    except yaml.YAMLError as error:
        raise UserError(f"{source}: {error}") from error


def parse_assignment(text: str) -> dict[str, Any]:
    """`a.b=1` as a document."""
    key, equals, value = (part.strip() for part in text.partition("="))
    if not equals or not key:
        raise UserError(f"--set takes key=value, not '{text}'")
    structured = value.startswith(("[", "{")) or value in ("", "null")
    return {key: _parse(value, f"--set {key}") if structured else value}


def merged(layers: Iterable[Mapping[str, Any]]) -> dict[str, Any]:
    """Later layers win, key by key. A dotted key stands for nested ones."""
    result: dict[str, Any] = {}
    for layer in layers:
        for dotted, given in layer.items():
            key, dot, rest = str(dotted).partition(".")
            value, before = {rest: given} if dot else given, result.get(key)
            if isinstance(value, Mapping):
                result[key] = merged([before if isinstance(before, dict) else {}, value])
            elif value is not None or not isinstance(before, dict):
                result[key] = value
    return result


def known_keys(model: type[BaseModel]) -> Iterator[str]:
    """Every dotted key of `model`, sections included."""
    for name, field in model.model_fields.items():
        key = field.alias or name
        yield key
        for inner in (field.annotation, *get_args(field.annotation)):
            if isinstance(inner, type) and issubclass(inner, BaseModel):
                yield from (f"{key}.{below}" for below in known_keys(inner))


def validated(model: type[Schema], document: Mapping[str, Any], source: str) -> Schema:
    # A section whose lines are all commented out is left as a bare `name:`.
    sections = {key.partition(".")[0] for key in known_keys(model) if "." in key}
    filled = {k: v for k, v in document.items() if v is not None or k not in sections}
    try:
        return model.model_validate(filled)
    except ValidationError as error:
        problems = (_explain(model, problem) for problem in error.errors()[:10])
        raise UserError(f"{source}: " + "; ".join(problems)) from error


def _explain(model: type[BaseModel], problem: Mapping[str, Any]) -> str:
    key = ".".join(str(part) for part in problem["loc"])
    if problem["type"] == "extra_forbidden":
        return f"unknown key '{key}' (the nearest known one is '{_nearest(model, key)}')"
    text = problem["msg"].removeprefix("Value error, ")
    if isinstance(problem["input"], dict):
        return f"{key}: {text}" if key else text
    return f"{key} is {problem['input']!r:.80}: {text[0].lower()}{text[1:]}"


def _nearest(model: type[BaseModel], key: str) -> str:
    def likeness(known: str) -> float:
        # The last part counts by itself too, for a right name put in the wrong section.
        pairs = (key, known), (key.rpartition(".")[2], known.rpartition(".")[2])
        return sum(difflib.SequenceMatcher(None, a.lower(), b).ratio() for a, b in pairs)

    return max(known_keys(model), key=likeness)
