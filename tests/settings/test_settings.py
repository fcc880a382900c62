from pathlib import Path

import pytest

from skytrack.errors import UserError
from skytrack.settings import Settings, load_settings
from skytrack.settings.documents import read_yaml

CONFIG = Path(__file__).parents[2] / "config.yaml"


def load(tmp_path, content, *assignments):
    path = tmp_path / "config.yaml"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return load_settings(path, assignments)


def test_the_example_holds_the_defaults_on_one_screen():
    sections = {name: {} for name in read_yaml(CONFIG)}
    assert load_settings(CONFIG).model_dump() == Settings(**sections).model_dump()
    assert len(CONFIG.read_text().splitlines()) <= 40


def test_the_defaults_are_those_of_a_first_field_day():
    settings = Settings()
    limits = settings.limits
    assert settings.follow.level == "shadow"
    assert (limits.speed_mps, limits.floor_m, limits.ceiling_m, limits.fence_m) == (5, 6.3, 30, 100)


@pytest.mark.parametrize(
    "content",
    [
        "limits:\n  fence_m: 50\n",
        "limits:\r\n  fence_m: 50\r\n".encode("utf-8-sig"),
        "limits:\n  fence_m: 50\n".encode("utf-16"),
        "limits.fence_m: 050\nfollow:\n",
        "limits: {fence_m: '5e1'}\n",
    ],
)
def test_files_as_people_save_them(tmp_path, content):
    assert load(tmp_path, content).limits.fence_m == 50


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("follow: {distanse_m: 3}", "nearest known one is 'follow.distance_m'"),
        ("follow: {fence_m: 30}", "nearest known one is 'limits.fence_m'"),
        ("limits:\n  fence_m: 50\n  fence_m: 60", "line 3: 'fence_m' is set twice"),
        ("limits: {fence_m: .nan}", "limits.fence_m"),
        ("limits:\n  fence_m: 1,5", "limits.fence_m is '1,5'"),
        ("limits: {floor_m: 29}", "2 m above floor_m"),
        ("link: {url: 'tcp://a:1'}", "udpin://HOST:PORT"),
        ("link: {url: 'udpin://a:99999'}", "link.url"),
        ("limits:\n\tfence_m: 50", "line 2"),
        ("a: &a [1]\nb: *a", "aliases"),
        ("[" * 100, "nested"),
        ("just words", "key: value"),
        (b"# \xe9\n", "UTF-8"),
        ("#" * 2_000_000, "larger than"),
    ],
    ids=range(14),
)
def test_a_mistake_is_named(tmp_path, content, message):
    with pytest.raises(UserError, match=message):
        load(tmp_path, content)


def test_an_assignment_outranks_the_file_and_keeps_its_text(tmp_path):
    source = "cmd:cam --name a#b: c=d"
    settings = load(
        tmp_path,
        "limits: {fence_m: 50, floor_m: 6}",
        "limits.fence_m=70",
        f"camera.source={source}",
    )
    assert (settings.limits.fence_m, settings.limits.floor_m) == (70, 6)
    assert settings.camera.source == source


def test_choices_in_capitals_and_spaces_from_a_web_page(tmp_path):
    (tmp_path / "config.yaml").write_text(
        "subject:\n\xa0\xa0class:\xa0Person\ncamera.source: A.mp4"
    )
    settings = load_settings(tmp_path / "config.yaml")
    assert (settings.subject.label, settings.camera.source) == ("person", "A.mp4")
