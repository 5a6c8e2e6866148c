"""Whatever is saved is saved whole, or raises."""

import io
import os
import subprocess
import sys

import pytest

import bnet
from tests.formats.texts import written
from tests.networks import fog

posix = pytest.mark.skipif(sys.platform == "win32", reason="POSIX limits, links and devices")


class Trickle(io.RawIOBase):
    """A raw file that takes a few bytes at a time."""

    content = b""

    def writable(self):
        return True

    def write(self, data):
        self.content += bytes(data[:3])
        return len(data[:3])


@pytest.mark.parametrize("as_text", [False, True])
def test_short_writes_are_continued(as_text):
    raw = Trickle()
    stream = io.TextIOWrapper(raw, "utf-8", write_through=True) if as_text else raw
    bnet.save(fog(), stream, "bif")
    bnet.save_evidence({"6": "0"}, stream)
    assert raw.content.decode() == written(fog(), "bif") + "1 6 0\n"


LIMITED = """
import bnet, errno, resource
net = bnet.example("asia")
picture = bnet.draw(net)
resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
for save in [
    lambda: bnet.save(net, open("raw.bif", "wb", buffering=0)),
    lambda: bnet.save(net, open("text.bif", "w")),
    lambda: bnet.save(net, "old.bif"),
    lambda: picture.save("old.dot"),
]:
    try:
        save()
    except OSError as error:
        print(error.errno == errno.EFBIG)
"""


def run(*arguments, **options):
    root = os.path.dirname(os.path.dirname(bnet.__file__))
    environment = os.environ | {"PYTHONPATH": root}
    return subprocess.run([sys.executable, "-B", *arguments], env=environment, **options)


@posix
def test_a_limit_on_file_size_raises_and_spares_the_old_files(tmp_path):
    for name in "old.bif", "old.dot":
        (tmp_path / name).write_text("old")
    assert run("-c", LIMITED, cwd=tmp_path, capture_output=True).stdout.split() == [b"True"] * 4
    assert [(tmp_path / name).read_text() for name in ("old.bif", "old.dot")] == ["old", "old"]
    assert len(os.listdir(tmp_path)) == 4


@posix
def test_standard_output_is_added_to_even_when_it_is_a_file(tmp_path):
    (log := tmp_path / "log").write_text("old\n")
    script = "import bnet; print(1); bnet.save_evidence({'6': '0'}, '/dev/stdout'); print(2)"
    with log.open("ab") as stream:
        run("-c", script, stdout=stream, check=True)
    assert log.read_text() == "old\n1\n1 6 0\n2\n"


@posix
def test_a_picture_keeps_permissions_and_links(tmp_path):
    (path := tmp_path / "a.dot").touch(0o600)
    (link := tmp_path / "link.dot").symlink_to(path)
    (picture := bnet.draw(fog())).save(link)
    assert link.is_symlink()
    assert (path.read_text("utf-8"), path.stat().st_mode & 0o777) == (picture.source, 0o600)


@posix
def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(path := tmp_path / "pipe")
    with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        bnet.save_evidence({"6": "0"}, path)
        assert reader.read() == b"1 6 0\n"
