"""What a new process loads, and how kernels come to be compiled."""

import ast
import inspect
import subprocess
import sys

import bnet

HEAVY = {"numba", "networkx", "pandas", "scipy", "sklearn", "narwhals", "graphviz", "tqdm"}
SLOW = {"pathlib", "decimal", "numpy.random", "bnet.graph.explanation", "bnet.graph.dagitty"}


def test_a_first_small_query_loads_nothing_heavy(tmp_path):
    bnet.save(bnet.example("asia"), tmp_path / "asia.bif")
    code = """
import sys, numpy
before = set(sys.modules) - {"numpy"}
import bnet
net = bnet.load(sys.argv[1])
net.query("lung", {"xray": "yes"}), net.marginals(), net.map_query(), net.plan("lung")
print(*sys.modules.keys() - before)
"""
    loaded = subprocess.check_output([sys.executable, "-c", code, tmp_path / "asia.bif"], text=True)
    assert "numpy" in loaded.split()
    assert not (HEAVY | SLOW) & set(loaded.split())


def test_every_exported_name_loads_and_is_documented():
    assert "BayesianNetwork" in dir(bnet)
    assert [name for name in bnet.__all__ if not getattr(bnet, name).__doc__] == []


def test_the_names_that_type_checkers_see_are_those_exported():
    imports = ast.parse(inspect.getsource(bnet)).body[-1].body
    seen = {alias.asname: line.module for line in imports for alias in line.names}
    assert seen == {name: getattr(bnet, name).__module__ for name in bnet.__all__}


def test_warmup_leaves_no_kernel_uncompiled():
    code = """
import gc, importlib, pkgutil, bnet
for module in pkgutil.walk_packages(bnet.__path__, "bnet."):
    importlib.import_module(module.name)
bnet.warmup()
kernels = [each for each in gc.get_objects() if type(each) is bnet._jit.Kernel]
def is_built(kernel):
    return kernel._variants and all(each.build.function for each in kernel._variants.values())
print(len(kernels), *(each._function.__name__ for each in kernels if not is_built(each)))
"""
    count, *uncompiled = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert int(count) > 10
    assert uncompiled == []
