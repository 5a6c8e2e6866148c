"""Everything that bnet saves goes through here, and is written whole or raises."""

import errno
import io
import os
import stat
import sys
from contextlib import suppress
from typing import IO, Any

File = str | os.PathLike[str] | IO[Any]
"""A path, or a file open for text or bytes."""


def write_bytes(file: File, data: bytes) -> None:
    """Replace the file at a path in one step, or add to a stream, a pipe or a device."""
    if not isinstance(file, str | os.PathLike):
        _send(file, data)
        return
    try:
        _write_path(os.fspath(file), data)
    except OSError as error:  # Name the file that was asked for, not the temporary one.
        raise OSError(error.errno, error.strerror, os.fspath(file)) from None


def write_text(stream: Any, text: str) -> None:
    """Add to a file that is open for text."""
    if isinstance(getattr(stream, "buffer", None), io.RawIOBase):
        # Over a raw file, as under `python -u`, the text layer ignores a short write.
        stream.flush()
        _send(stream.buffer, text.encode(stream.encoding))
    else:
        stream.write(text)
        _flush(stream)


def _send(stream: Any, data: bytes) -> None:
    if isinstance(getattr(stream, "file", stream), io.RawIOBase):  # `tempfile` wraps its files.
        rest = memoryview(data)
        while rest:  # An unbuffered file may take only a part, and says how much.
            if not (taken := stream.write(rest)):
                raise BlockingIOError(errno.EAGAIN, "The file took only a part of the data")
            rest = rest[taken:]
    else:
        stream.write(data)
    _flush(stream)


def _flush(stream: Any) -> None:
    if hasattr(stream, "flush"):
        stream.flush()


def _write_path(path: str, data: bytes) -> None:
    try:
        old = os.stat(path)
    except FileNotFoundError:
        _replace(path, data, None)
        return
    descriptor = _descriptor(path)
    if descriptor is None and stat.S_ISREG(old.st_mode):
        _replace(path, data, old)
        return
    if descriptor == 1:
        _flush(sys.stdout)  # What was printed before comes first.
    with open(path if descriptor is None else os.dup(descriptor), "wb") as stream:
        stream.write(data)


def _descriptor(path: str) -> int | None:
    """The open file that a path such as /dev/stdout stands for. A shell may be adding to it."""
    folder, name = os.path.split(path)
    if name.isdecimal() and os.path.realpath(folder) == os.path.realpath("/dev/fd"):
        return int(name)
    return _descriptor(os.path.join(folder, os.readlink(path))) if os.path.islink(path) else None


def _replace(path: str, data: bytes, old: os.stat_result | None) -> None:
    """Write beside the file and then rename, keeping its permissions and symbolic links to it."""
    target = os.path.realpath(path)
    if old and not os.access(target, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
    temporary = os.path.join(os.path.dirname(target), f".bnet-{os.urandom(8).hex()}.tmp")
    try:
        with open(temporary, "xb") as stream:
            if old:
                _copy_access(old, temporary)
            _send(stream, data)
            os.fsync(stream.fileno())
        os.replace(temporary, target)
    finally:
        with suppress(OSError):
            os.remove(temporary)


def _copy_access(old: os.stat_result, path: str) -> None:
    if sys.platform != "win32":
        with suppress(OSError):  # A member may set the group, but only root the owner.
            os.chown(path, -1, old.st_gid)
            os.chown(path, old.st_uid, -1)
    os.chmod(path, stat.S_IMODE(old.st_mode))
