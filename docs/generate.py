"""Writes the pages that come from the code: python docs/generate.py"""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from skytrack.safety.rules import ENGAGED, RULES, Release
from skytrack.settings import Settings

SETTINGS = """\
# Settings

Settings come from the defaults below, then `--config FILE`, then a scenario, then each
`--set key=value`; the later one wins. The service's commands read `/etc/skytrack/config.yaml` where
it exists. [config.yaml](../config.yaml) is a commented start.

A file is YAML in UTF-8, or UTF-16 with a byte-order mark. It may be 1 MB long and 16 levels deep.
Aliases and repeated keys are refused, and an unknown key is answered with the nearest known one.
No setting lowers the [minimum separation](safety.md).

`python docs/generate.py` writes this page from the schema.
"""

STATES = """\
# States and events

The supervisor is one table. In each step, the first row whose event is active and whose states hold
the present one applies. The pilot is told each change as `ST state: cause`.
`python docs/generate.py` writes this page from that table.

| State | The aircraft |
|---|---|
| `standby` | is not ours, and waits for the pilot's switch |
| `following` | flies to its station, or at the level `watch` only turns |
| `coasting` | flies on by the subject's predicted motion, for `lost.coast_s` |
| `searching` | has braked, and looks for the subject |
| `holding` | keeps its place under our control |
| `manual` | was taken from us, and stays so until the pilot switches off and on again |

Below, *engaged* stands for `following`, `coasting`, `searching` and `holding`.
"""

RELEASES = {
    Release.SILENCE: "no command",
    Release.BRAKE: "zero velocity, and no mode command",
    Release.HAND_OVER: "zero velocity, then the autopilot's Hold or Loiter",
}


def settings_page() -> Iterator[str]:
    schema = Settings.model_json_schema()
    defaults = Settings().model_dump(mode="json", by_alias=True)
    yield SETTINGS
    for name in sorted(defaults):
        field = schema["properties"][name]
        yield f"## {name}\n\n| Key | Default | Values | Meaning |\n|---|---|---|---|"
        if "$ref" in field:
            section = schema["$defs"][field["$ref"].rpartition("/")[2]]
            for key, inner in section["properties"].items():
                yield row(f"{name}.{key}", inner.get("default", defaults[name][key]), inner)
        else:
            yield row(name, field["default"], field)
        yield ""


def row(key: str, default: Any, field: dict[str, Any]) -> str:
    kind = field.get("anyOf", [field])[0]
    values = ", ".join(f"`{each}`" for each in kind.get("enum", ()))
    if "maximum" in kind:
        values = f"{kind.get('minimum', kind.get('exclusiveMinimum')):g} to {kind['maximum']:g}"
    shown = default if isinstance(default, str) else json.dumps(default)
    return f"| `{key}` | `{shown}` | {values} | {' '.join(field['description'].split())} |"


def states_page() -> Iterator[str]:
    yield STATES
    yield "| Event | From | To | Cause | On leaving control |\n|---|---|---|---|---|"
    for name, rule in RULES.items():
        sources = "engaged" if rule.sources == ENGAGED else ", ".join(sorted(rule.sources))
        leaves = rule.sources == ENGAGED and rule.target not in ENGAGED
        release = RELEASES[rule.release] if leaves else ""
        yield f"| {name.replace('_', ' ')} | {sources} | {rule.target} | {rule.cause} | {release} |"
    yield ""


PAGES = {"settings.md": "\n".join(settings_page()), "states.md": "\n".join(states_page())}

if __name__ == "__main__":
    for file_name, text in PAGES.items():
        (Path(__file__).parent / file_name).write_text(text)
