"""Text in and out of paths and open files: gzip, encodings and the size limit."""

import io
import os
import re
from collections.abc import Iterable
from typing import Any

from bnet.errors import FormatError
from bnet.formats.draft import MOST_BYTES
from bnet.formats.output import File, write_bytes, write_text

_GZIP = b"\x1f\x8b"
_UTF16_MARKS = (b"\xff\xfe", b"\xfe\xff")
# A declaration that can be read as ASCII is not in UTF-16, whatever it says.
_XML_ENCODING = re.compile(rb"""(?i)\s*+<\?xml[^<>]{0,99}?encoding\s*=\s*["'](?!utf-16)([\w.-]+)""")
_CHUNK = 2**24
_LIMIT = f"the limit of {MOST_BYTES >> 20} MiB"


def name_of(file: File) -> str:
    """The file's path, as far as it is known."""
    name = file if isinstance(file, str | os.PathLike) else getattr(file, "name", None)
    return os.fspath(name) if isinstance(name, str | os.PathLike) and name else "<file>"


def read_text(file: File, encoding: str | None) -> str:
    """The text, without a byte-order mark, with plain line ends and U+FFFD for stray bytes."""
    if isinstance(file, str | os.PathLike):
        with open(file, "rb") as stream:
            return read_text(stream, encoding)
    content = _content(file)
    if isinstance(content, bytes) and content.startswith(_GZIP):
        content = _unpacked(content)
    text = content if isinstance(content, str) else _decoded(content, encoding)
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text.removeprefix("\ufeff")


def _content(stream: Any) -> str | bytes:
    chunks, size = [], 0
    try:
        while chunk := stream.read(_CHUNK):
            chunks.append(chunk)
            size += len(chunk)
            if size > MOST_BYTES:
                raise FormatError(f"The file, unpacked, is larger than {_LIMIT}.")
    except UnicodeDecodeError as error:
        raise FormatError(f"{error}. Open the file in its own encoding, or as bytes.") from None
    content: str | bytes = chunk.join(chunks)
    return content


def _unpacked(content: bytes) -> str | bytes:
    import gzip
    import zlib

    try:
        return _content(gzip.GzipFile(fileobj=io.BytesIO(content)))
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise FormatError(f"The gzip data is damaged: {error}.") from None


def _decoded(content: bytes, encoding: str | None) -> str:
    declared = _XML_ENCODING.match(content)
    stated = "utf-16" if content.startswith(_UTF16_MARKS) else declared and declared[1].decode()
    encoding = encoding or stated or "utf-8"
    try:
        return content.decode(encoding, "replace")
    except (LookupError, TypeError, ValueError):
        raise FormatError(f"{encoding!r} is not a known text encoding. Pass encoding=.") from None


def joined(lines: Iterable[str]) -> str:
    """The text of a file, if it is small enough to be read back."""
    content = bytearray()
    for line in lines:
        content += f"{line}\n".encode()
        if len(content) > MOST_BYTES:
            raise FormatError(f"The file would pass {_LIMIT}, and could not be read. Use pickle.")
    return content.decode()


def save_text(file: File, text: str) -> None:
    """Write UTF-8 text, gzipped if the file's name says so."""
    if isinstance(file, io.TextIOBase) or hasattr(file, "encoding"):
        encoding = getattr(file, "encoding", None) or "utf-8"
        if not text.isascii() and "é".encode(encoding, "replace")[-2:] != "é".encode():
            raise FormatError(f"The file is open as {encoding}. Open it as UTF-8, or as bytes.")
        write_text(file, text)
        return
    import gzip

    data = text.encode()
    packed = name_of(file).lower().endswith(".gz") and not isinstance(file, gzip.GzipFile)
    write_bytes(file, gzip.compress(data, 6, mtime=0) if packed else data)
