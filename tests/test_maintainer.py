"""A maintainer's whole job, with nothing but an installed wheel and a folder of their own."""

import json
import os
import shlex
import subprocess
import sys
import sysconfig

import pytest

from tests.datasets import grey, photo, write
from tests.support import ROOT

SKY = {"description": "The sky.", "enum": ["sun", "rain"]}


def template(name, **more):
    return {
        "title": "WeatherSample",
        "allOf": [{"$ref": "template-semantic-map.json"}],
        "properties": {name: SKY | more},
        "required": [name],
    }


@pytest.fixture
def dsdlkit(tmp_path):
    """Runs the wheel's script. Without `site`, the clone's editable install is out of reach."""
    installed = tmp_path / "installed"
    pip = [sys.executable, "-m", "pip", "--quiet"]
    offline = ["--no-deps", "--no-index", "--no-build-isolation"]
    subprocess.run([*pip, "wheel", *offline, "--wheel-dir", tmp_path, ROOT], check=True)
    (wheel,) = tmp_path.glob("*.whl")
    subprocess.run([*pip, "install", *offline, "--target", installed, wheel], check=True)
    # The standard library goes first, since a peer of the benchmarks installs an old `typing`.
    packages = (each for each in sys.path if each.endswith("site-packages"))
    paths = [sysconfig.get_path("stdlib"), str(installed), *packages]

    def run(line, status=0):
        done = subprocess.run(
            [sys.executable, "-S", installed / "bin/dsdlkit", *shlex.split(line)],
            cwd=tmp_path,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(paths)},
            capture_output=True,
            encoding="utf-8",
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout

    return run


def test_from_a_new_template_to_two_published_versions(tmp_path, dsdlkit):
    write(tmp_path, {"pyproject.toml": '[tool.dsdlkit]\nschemas = "ours"\n'})
    write(tmp_path / "ours", {"index.md": "# Weather sets\n"})
    write(tmp_path / "ours/1.0.0", {"template-weather.json": template("weather")})
    dsdlkit("init streets --template weather --class-list road,car")
    entry = tmp_path / "streets/dataset.yaml"
    head = entry.read_text("utf-8").partition("  samples:")[0]

    def holding(weather, pixels):
        sample = {"image": "a.png", "semantic_map": "m.png", "weather": weather}
        text = f"{head}  samples: {json.dumps([sample])}\n"
        write(entry.parent, {entry.name: text, "a.png": photo(1, 2), "m.png": grey(pixels)})

    holding("hail", [[1, 9]])
    report = json.loads(dsdlkit("validate streets --template weather --format json", 1))
    errors = {each["code"] for each in report["findings"] if each["severity"] == "error"}
    assert errors == {"invalid-value", "pixel-outside-domain"}
    holding("rain", [[1, 2]])
    assert "1.0.0" in dsdlkit("validate streets --template weather --strict")

    assert "ours/1.0.0" in dsdlkit("stats streets")

    renamed = template("sky", **{"x-dsdl": {"renamedFrom": "weather"}})
    write(tmp_path / "ours/2.0.0", {"template-weather.json": renamed})
    changes = json.loads(dsdlkit("diff ours/1.0.0 ours/2.0.0 --format json", 1))["changes"]
    assert [each["code"] for each in changes if each["breaking"]] == ["field-renamed"]
    assert "1.0.0" in dsdlkit("validate streets --strict")

    assert "`weather` is now `sky`" in dsdlkit("migrate streets streets-2 --to 2.0.0")
    (sample,) = json.loads((tmp_path / "streets-2/samples.json").read_bytes())["samples"]
    assert sample == {"image": "a.png", "semantic_map": "m.png", "sky": "rain"}
    assert "2.0.0" in dsdlkit("validate streets-2 --template weather --strict")

    dsdlkit("docs --output site")
    for version, field in ("1.0.0", "weather"), ("2.0.0", "sky"):
        served = tmp_path / f"site/schemas/{version}/template-weather.json"
        assert field in json.loads(served.read_bytes())["properties"]
    assert "Weather sets" in (tmp_path / "site/index.html").read_text("utf-8")
    assert "sky" in (tmp_path / "site/changes.html").read_text("utf-8")
