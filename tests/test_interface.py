"""What the import contracts cannot see, and the version."""

import re
import tomllib
from pathlib import Path

import bnet


def test_only_the_model_and_warming_up_reach_a_network_s_engine():
    root = Path(bnet.__file__).parent
    reaching = {
        file.relative_to(root).parts[0]
        for file in root.rglob("*.py")
        if re.search(
            r"(?<!self)\._(inference|scorer)\b|\.inference\.engine", file.read_text("utf-8")
        )
    }
    assert reaching - {"warming.py"} == {"model"}


def test_the_version_is_the_project_s():
    settings = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text("utf-8"))
    assert bnet.__version__ == settings["project"]["version"]
