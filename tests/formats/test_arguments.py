"""Arguments of the wrong type get an error that says what is wanted."""

import io

import pytest

import bnet


@pytest.mark.parametrize("format", [5, ["bif"], b"bif", True])
def test_a_format_that_is_not_text_is_refused_with_the_choices(format):
    with pytest.raises(bnet.FormatError, match="Pass format= as one of"):
        bnet.load(io.StringIO(""), format)
    with pytest.raises(bnet.FormatError, match="not a known format"):
        bnet.save(bnet.example("asia"), io.StringIO(), format)


@pytest.mark.parametrize("encoding", [5, "utf\0"])
def test_an_encoding_that_is_no_name_is_refused(encoding):
    with pytest.raises(bnet.FormatError, match="not a known text encoding"):
        bnet.load(io.BytesIO(b"network"), "bif", encoding=encoding)


@pytest.mark.parametrize("file", [None, 2.5, ["asia.bif"]])
def test_what_is_neither_a_path_nor_a_file_is_refused(file):
    with pytest.raises(bnet.FormatError, match="a path or an open file"):
        bnet.load(file, "bif")
    with pytest.raises(bnet.FormatError, match="a path or an open file"):
        bnet.save(bnet.example("asia"), file, "bif")
