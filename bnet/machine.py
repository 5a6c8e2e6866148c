"""The memory and cores that this process may use: the machine's, a container's, and its own."""

import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from math import ceil

_PROCESS = "/proc/self"  # Paths are strings here, because pathlib takes milliseconds to import.
_WINDOWS_MEMORY = 8 * 2**30
_LIBRARIES = 2**29  # bytes of address space that numba, pandas and threads take once they are used


def usable_memory(process: str = _PROCESS) -> float:
    """The least of physical memory, the control groups' limits, and what ``ulimit`` leaves."""
    if sys.platform == "win32":
        return _WINDOWS_MEMORY
    sizes: list[float] = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    for group in _control_groups(process, "memory"):
        for name in ("memory.max", "memory.high", "memory.limit_in_bytes"):
            sizes += _numbers(group, name)
    return min([*sizes, *_left_by_resource_limits(process)])


def usable_cores(process: str = _PROCESS) -> int:
    """The cores that the process may run on, or its control groups' quota, rounded up."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    for group in _control_groups(process, "cpu"):
        match _numbers(group, "cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us"):
            case [quota, period] if quota and period:
                cores = min(cores, ceil(quota / period))
    return cores


def _left_by_resource_limits(process: str) -> Iterator[float]:
    import resource

    pages = _numbers(process, "statm") or [0] * 7
    for kind, used in ((resource.RLIMIT_AS, pages[0]), (resource.RLIMIT_DATA, pages[5])):
        limit, _ = resource.getrlimit(kind)
        if limit != resource.RLIM_INFINITY:
            left = max(limit - used * resource.getpagesize(), 0)
            yield max(left - _LIBRARIES, left / 2)


def _control_groups(process: str, controller: str) -> Iterator[str]:
    """The folders of the process's group and of those around it, whose limits hold as well."""
    own = {}  # by type of file system. Version 2 has one hierarchy, which names no controller.
    for line in _lines(process, "cgroup"):
        _, controllers, path = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            own["cgroup" if controllers else "cgroup2"] = path
    for line in _lines(process, "mountinfo"):
        _, _, _, root, mount, *_, kind, _, options = line.split(" ")
        if kind in own and (kind == "cgroup2" or controller in options.split(",")):
            # A container may be shown only its own part of the hierarchy, from `root` down.
            inside, above = f"{own[kind]}/", f"{root.rstrip('/')}/"
            inner = inside.removeprefix(above).strip("/") if inside.startswith(above) else ""
            while inner:
                yield os.path.join(mount, inner)
                inner = os.path.dirname(inner)
            yield mount


def _numbers(folder: str, *names: str) -> list[int]:
    """The whole numbers in some files. "max" and -1, which mean no limit, are left out."""
    words = [word for name in names for line in _lines(folder, name) for word in line.split()]
    return [int(word) for word in words if word.isdecimal()]


def _lines(folder: str, name: str) -> list[str]:
    with suppress(OSError), open(os.path.join(folder, name), "rb") as file:
        return [os.fsdecode(line) for line in file.read().splitlines()]
    return []
