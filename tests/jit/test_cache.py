"""The cache is only ever a saving: stale, raced, damaged or absent, the answer is the same."""

import sys
import zipfile
from pathlib import Path

import pytest

import bnet
from tests.processes import finish, run, start

SCALED = """
from bnet._jit import Kernel

FACTOR = 2

def scaled(value):
    return FACTOR * value

def total(values):
    found = 0.0
    for value in values:
        found += scaled(value)
    return found

TOTAL = Kernel(total, "a total")
"""
# Work of 1e12 turns is always worth a wait.
ASK = """
import sys, numpy as np, toy
print(toy.TOTAL.for_work(1e12)(np.arange(5, dtype=sys.argv[1])), "numba" in sys.modules)
"""


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "toy.py").write_text(SCALED)
    return tmp_path


def places(folder):
    return {"paths": [folder], "NUMBA_CACHE_DIR": folder / "cache", "PYTHONDONTWRITEBYTECODE": 1}


def ask(folder, dtype="int64", before="", **environment):
    """What the kernel gave, whether it ran as machine code, and whether there was a wait."""
    printed, complaints = run(before + ASK, dtype, **places(folder) | environment)
    assert complaints == "" or complaints.startswith("bnet: compiling a total (once; about ")
    total, is_compiled = printed.split()
    return float(total), is_compiled == "True", bool(complaints)


def test_a_damaged_file_is_made_again(folder):
    assert ask(folder) == (20, True, True)
    assert ask(folder) == (20, True, False)
    (file,) = folder.glob("cache/bnet/*")
    whole = file.read_bytes()
    for damaged in b"", whole[:-100], whole[:5000] + bytes(100) + whole[5100:]:
        file.write_bytes(damaged)
        assert ask(folder) == (20, True, True)
    assert ask(folder) == (20, True, False)


def test_an_upgrade_under_an_open_process_poisons_nothing(folder):
    old = start("import toy; print(flush=True); input()" + ASK, "int64", **places(folder))
    old.stdout.readline()
    (folder / "toy.py").write_text(SCALED.replace("FACTOR * value", "FACTOR - value"))
    old.stdin.write("\n")
    assert finish(old)[0] == "20.0 True"
    assert ask(folder) == (5 * 2 - 10, True, True)
    (folder / "toy.py").write_text(SCALED.replace("FACTOR = 2", "FACTOR = 3"))
    assert ask(folder) == (30, True, True)
    (folder / "toy.py").write_text("# The same code, further down.\n\n" + SCALED)
    assert ask(folder) == (20, True, False)


def test_processes_that_race_keep_their_types_apart(folder):
    racers = [start(ASK, dtype, **places(folder)) for dtype in ["int64", "float64"] * 2]
    assert [finish(each)[0] for each in racers] == ["20.0 True"] * 4
    assert ask(folder, "int64") == ask(folder, "float64") == (20, True, False)

    one, other = folder.glob("cache/bnet/*")
    other.write_bytes(one.read_bytes())
    assert {ask(folder, "int64"), ask(folder, "float64")} == {(20, True, False), (20, True, True)}


def test_a_folder_that_cannot_be_made(folder):
    (folder / "cache").write_text("a file in the way")
    assert ask(folder) == (20, True, True)


@pytest.mark.skipif(sys.platform == "win32", reason="needs resource limits")
def test_a_full_disk(folder):
    full = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))"
    assert ask(folder, before=full) == (20, True, True)
    assert ask(folder) == (20, True, True)


def test_numba_switched_off(folder):
    assert ask(folder, NUMBA_DISABLE_JIT=1) == (20, False, False)


def test_the_limit_on_compiling(folder):
    never = "import bnet; limit = bnet.limits(compile=False); limit.__enter__(); bnet.warmup()"
    assert ask(folder, before=never) == (20, False, False)
    assert not (folder / "cache").exists()


@pytest.mark.parametrize("executable", ["", None, "/usr/bin/uwsgi"])
def test_python_embedded_in_another_program(folder, executable):
    assert ask(folder, before=f"import sys; sys.executable = {executable!r}") == (20, True, True)


def test_a_compiler_that_cannot_start_leaves_the_plain_tier(folder):
    lost = "import sys; sys.executable += '-lost'"
    printed, complaints = run(lost + ASK, "int64", **places(folder))
    assert printed == "20.0 False"
    assert "could not compile a total" in complaints


def test_import_from_a_zip(folder):
    package = Path(bnet.__file__).parent
    with zipfile.ZipFile(folder / "all.zip", "w") as archive:
        archive.writestr("toy.py", SCALED)
        for file in package.rglob("*.py"):
            archive.write(file, file.relative_to(package.parent))
    zipped = "import bnet; assert 'all.zip' in bnet.__file__"
    options = {"paths": [folder / "all.zip"], "NUMBA_CACHE_DIR": "", "XDG_CACHE_HOME": folder}
    assert ask(folder, before=zipped, **options) == (20, True, True)
    assert ask(folder, before=zipped, **options) == (20, True, False)
