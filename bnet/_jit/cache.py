"""Machine code on disk. It is only a saving: a file that is missing or damaged is made again.

A file is named after its source and its machine, and begins with a hash of that name and of its
contents. So whatever happened while it was written, it is either right or ignored.
"""

import os
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

_HASH_BYTES = sha256().digest_size


def seems_to_hold(name: str) -> bool:
    """Whether there is code of this name, for any machine."""
    with suppress(OSError):
        return any(any(folder.glob(f"{name}-*.kernel")) for folder in _folders())
    return False


def read(name: str, machine: str) -> bytes | None:
    """The code of this name for a machine, if it is there and whole."""
    for file in _files(name, machine):
        with suppress(OSError):
            content = file.read_bytes()
            if content[:_HASH_BYTES] == _hash(file, content[_HASH_BYTES:]):
                return content[_HASH_BYTES:]
    return None


def write(name: str, machine: str, code: bytes) -> None:
    """Keep some code in the first folder that takes it, if any does."""
    for file in _files(name, machine):
        with suppress(OSError):
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(_hash(file, code) + code)
            return


def _folders() -> list[Path]:
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        return [Path(chosen, "bnet")]
    folders = [Path(__file__).with_name("__pycache__")]
    home = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"))
    return folders + [home / "bnet"] * home.is_absolute()


def _files(name: str, machine: str) -> list[Path]:
    tag = sha256(machine.encode()).hexdigest()[:12]
    return [folder / f"{name}-{tag}.kernel" for folder in _folders()]


def _hash(file: Path, code: bytes) -> bytes:
    return sha256(file.name.encode() + code).digest()
