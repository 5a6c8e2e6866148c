"""The default limits in containers and under ulimit, and extreme limits."""

import os
import subprocess
import sys
from math import inf, nan

import pytest

import bnet
from bnet.machine import usable_cores, usable_memory

MIB = 2**20
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="reads Linux's /proc")


def process_in(folder, groups, mounts, files):
    """A stand-in for /proc/self, whose control groups are mounted inside the folder."""
    lines = ["20 1 8:1 / /caf\udce9 rw shared:1 - ext4  rw"]
    for root, place, kind, options in mounts:
        lines.append(f"30 20 0:9 {root} {folder / place} rw shared:2 - {kind} cgroup {options}")
    for name, text in {"cgroup": groups, "mountinfo": "\n".join(lines), **files}.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(os.fsencode(f"{text}\n"))
    return folder


@pytest.fixture
def many_cores(monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64))


@on_linux
@pytest.mark.parametrize("tightest", ["", "pod/", "pod/job/"])
def test_the_tightest_of_nested_version_2_groups_holds(tmp_path, many_cores, tightest):
    files = {"fs/pod/memory.max": "max", "fs/pod/cpu.max": "max 100000"}
    files |= {"fs/pod/job/memory.max": 300 * MIB, "fs/pod/job/cpu.max": "800000 100000"}
    files |= {"fs/pod/other/memory.max": MIB, "fs/pod/other/cpu.max": "1000 100000"}
    files |= {f"fs/{tightest}memory.max": 200 * MIB, f"fs/{tightest}cpu.max": "125000 50000"}
    process = process_in(tmp_path, "0::/pod/job", [("/", "fs", "cgroup2", "rw")], files)
    assert (usable_memory(process), usable_cores(process)) == (200 * MIB, 3)


@on_linux
@pytest.mark.parametrize(("root", "inner"), [("/", "box/a/job"), ("/box/a", "job"), ("/else", "")])
def test_version_1_groups_are_found_wherever_they_are_mounted(tmp_path, many_cores, root, inner):
    groups = "5:pids:/\n4:memory:/box/a/job\n2:cpu,cpuacct:/box/a/job\n1:cpuset:/\n0::/"
    mounts = [(root, "m", "cgroup", "rw,memory"), (root, "c", "cgroup", "rw,cpu,cpuacct")]
    files = {"m/memory.limit_in_bytes": 2**63 - 4096}
    files |= {"c/cpu.cfs_quota_us": -1, "c/cpu.cfs_period_us": 100_000}
    files |= {f"m/{inner}/memory.limit_in_bytes": 100 * MIB}
    files |= {f"c/{inner}/cpu.cfs_quota_us": 50_000, f"c/{inner}/cpu.cfs_period_us": 100_000}
    process = process_in(tmp_path, groups, mounts, files)
    assert (usable_memory(process), usable_cores(process)) == (100 * MIB, 1)


@on_linux
def test_without_control_groups_the_whole_machine_is_usable(tmp_path, many_cores):
    assert usable_memory(tmp_path) == os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    assert usable_cores(tmp_path) == 64


@on_linux
@pytest.mark.parametrize("kind", ["RLIMIT_AS", "RLIMIT_DATA"])
def test_under_ulimit_a_question_is_answered_or_refused_by_what_is_left(kind):
    code = f"""
import resource
resource.setrlimit(resource.{kind}, (2**31, 2**31))
import numpy as np
held = np.empty(2**30, np.uint8)
import bnet
net = bnet.BayesianNetwork([bnet.CPT(i, [0, 1], [0.5, 0.5]) for i in range(26)])
print(net.query(range(3))[0, 0, 0])
try:
    net.query(range(26))
except bnet.TooLargeError:
    with bnet.limits() as allowed:
        print(allowed.memory)
"""
    one_thread = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    printed = subprocess.check_output([sys.executable, "-c", code], text=True, env=one_thread)
    chance, memory = map(float, printed.split())
    assert chance == 1 / 8
    assert 100 * MIB < memory < 512 * MIB


@pytest.mark.parametrize("limit", [inf, 10**400, 1e30, 2.5], ids=["inf", "10**400", "1e30", "2.5"])
def test_any_number_of_threads_draws_the_same_sample(limit):
    net = bnet.example("asia")
    expected = net.sample(70_000, seed=0)
    with bnet.limits(limit * 2**30, limit * 10**9, limit) as allowed:
        assert allowed.threads in (2, usable_cores())
        assert net.sample(70_000, seed=0).equals(expected)
        assert net.log_likelihood(expected).notna().all()


@pytest.mark.parametrize("name", ["memory", "operations", "threads"])
@pytest.mark.parametrize("limit", [0, -inf, nan, "2", -(10**400)], ids=lambda each: str(each)[:5])
def test_a_limit_is_a_number_from_one_up(name, limit):
    with pytest.raises(bnet.ModelError, match=name), bnet.limits(**{name: limit}):
        pass
