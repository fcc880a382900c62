"""Changes values in a settings file, and keeps its comments."""

import json
from collections.abc import Mapping
from typing import Any

import yaml


def with_values(text: str, values: Mapping[str, Any]) -> str:
    """`values` is nested, as a settings document is."""
    for section, inner in values.items():
        if isinstance(inner, Mapping):
            for key, value in inner.items():
                text = _with_value(text, section, key, value)
        else:
            text = _with_value(text, None, section, inner)
    return text


def _with_value(text: str, section: str | None, key: str, value: Any) -> str:
    written, dotted = _written(value), f"{section}.{key}" if section else key
    top = _entries(yaml.compose(text))
    inner = _entries(top[section][1]) if section in top else {}
    if found := top.get(dotted) or inner.get(key):
        name, old = found
        return f"{text[: name.end_mark.index]}: {written}{text[old.end_mark.index :]}"
    text = text if text.endswith("\n") else f"{text}\n"
    if section and section not in top:
        return f"{text}\n{section}:\n  {key}: {written}\n"
    if section and not getattr(top[section][1], "flow_style", False):
        indent = next((name.start_mark.column for name, _ in inner.values()), 2)
        after = text.index("\n", top[section][0].end_mark.index) + 1
        return f"{text[:after]}{' ' * indent}{key}: {written}\n{text[after:]}"
    return f"{text}{dotted}: {written}\n"


def _entries(node: Any) -> dict[str | None, tuple[Any, Any]]:
    pairs = node.value if isinstance(node, yaml.MappingNode) else ()
    return {name.value: (name, value) for name, value in pairs}


def _written(value: Any) -> str:
    plain = isinstance(value, str) and value.replace(".", "").replace("_", "").isalnum()
    return value if plain else json.dumps(value, ensure_ascii=False, default=str)
