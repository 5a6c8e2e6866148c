import os
import sys
from functools import partial

import pytest

from bnet.processes import call_apart


def test_a_call_is_made_in_another_process():
    assert call_apart(os.getpid) != os.getpid()


def test_what_the_call_prints_is_not_taken_for_its_result():
    assert call_apart(partial(os.write, 1, b"noise")) == 5


def test_an_error_comes_back():
    with pytest.raises(ZeroDivisionError):
        call_apart(partial(divmod, 1, 0))


def test_a_child_that_dies_is_reported():
    with pytest.raises(RuntimeError, match="child process ended"):
        call_apart(partial(os._exit, 3))


@pytest.mark.parametrize("program", ["blender", "python-that-is-gone"])
def test_without_a_python_to_start_the_call_is_made_here(program, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "executable", str(tmp_path / program))
    assert call_apart(os.getpid) == os.getpid()
