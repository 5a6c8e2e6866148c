import sys
import threading
from types import SimpleNamespace

import pytest

from bnet.imports import library
from tests.processes import ctrl_c_after


def test_interrupted_calls_share_one_import(tmp_path, monkeypatch):
    gate = SimpleNamespace(opened=threading.Event(), imports=[])
    monkeypatch.setitem(sys.modules, "gate", gate)
    (tmp_path / "slow.py").write_text("import gate\ngate.imports.append(1)\ngate.opened.wait(60)")
    monkeypatch.syspath_prepend(tmp_path)
    before = set(threading.enumerate())
    for _ in range(4):
        with pytest.raises(KeyboardInterrupt), ctrl_c_after(0.2):
            library("slow")
    waiting = [each for each in threading.enumerate() if each not in before and each.name == "bnet"]
    gate.opened.set()
    assert library("slow") is sys.modules.pop("slow")
    assert len(waiting) == len(gate.imports) == 1


def test_a_failed_import_fails_each_time():
    for _ in range(2):
        with pytest.raises(ModuleNotFoundError, match="no_such_library"):
            library("no_such_library")
