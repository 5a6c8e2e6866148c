"""Paths, streams, encodings, atomic saves and limits: what all the formats share."""

import gc
import gzip
import io
import os
import random
import re
import subprocess
import sys

import pytest

import bnet
from bnet import CPT, BayesianNetwork, FormatError
from bnet.formats import draft, files, streams
from tests.formats.texts import NAMED_FORMATS, SAMPLES, edited, read, sample, written
from tests.networks import chain, fog, gear

FORMATS = [*NAMED_FORMATS, "dne", "uai"]


@pytest.mark.parametrize("name", ["a.bif", "a.b.BIF", "a.Xdsl.GZ", "a.json.gz", "é.bifxml"])
def test_the_extension_chooses_the_format_and_the_packing(name, tmp_path):
    path = tmp_path / name
    bnet.save(fog(), str(path))
    assert path.read_bytes().startswith(b"\x1f\x8b") == name.lower().endswith("gz")
    assert bnet.load(path) == fog()
    with path.open("rb") as stream:
        assert bnet.load(stream) == fog()
    assert os.listdir(tmp_path) == [name]


@pytest.mark.parametrize("mode", ["t", "b"])
@pytest.mark.parametrize(("opener", "name"), [(open, "a.net"), (gzip.open, "a.net.gz")])
def test_open_files_work_and_stay_open(opener, name, mode, tmp_path):
    with opener(tmp_path / name, "w" + mode) as stream:
        bnet.save(fog(), stream)
        assert not stream.closed
    with opener(tmp_path / name, "r" + mode) as stream:
        assert bnet.load(stream) == bnet.load(tmp_path / name) == fog()


def test_a_format_that_is_not_known_is_named(tmp_path):
    bnet.save(fog(), path := tmp_path / "a.txt", format="NET")
    assert bnet.load(path, format=".net") == fog()
    with pytest.raises(FormatError, match=r"a\.txt: '\.txt' is not a known format.*format="):
        bnet.load(path)
    with pytest.raises(FormatError, match="No extension"):
        bnet.load(io.StringIO(""))
    with pytest.raises(FormatError, match="not written"):
        bnet.save(fog(), tmp_path / "a.dne")


@pytest.mark.parametrize("format", FORMATS)
def test_line_ends_and_marks_change_nothing(format):
    text = sample(format)
    variants = [text.replace("\n", "\r\n"), text.replace("\n", "\r"), text.strip(), f"\n{text}\n"]
    for variant in [*variants, "\ufeff" + text, text.encode("utf-16")]:
        assert read(variant, format) == read(text, format)


@pytest.mark.parametrize(
    ("format", "comment"),
    [("bif", b"// \xe9"), ("net", b"% \xe9"), ("uai", b"# \xe9"), ("xml", b"<!-- \xe9 -->")],
)
def test_a_stray_byte_in_a_comment_is_harmless(format, comment):
    assert read(sample(format).encode() + comment, format) == read(sample(format), format)


@pytest.mark.parametrize("format", ["bif", "net", "dne", "xml"])
def test_a_stray_byte_in_a_name_asks_for_the_encoding(format):
    data = edited(format, "calm", "été").encode("cp1252")
    with pytest.raises(FormatError, match=r"line \d+: .*encoding="):
        read(data, format)
    assert read(data, format, encoding="cp1252").states("W") == ("été", "gale")


def test_xml_follows_its_declaration():
    data = edited("xdsl", "ISO-8859-1", "GBK", "calm", "正常").encode("gbk")
    assert read(data, "xdsl").states("W") == ("正常", "gale")
    with pytest.raises(FormatError, match="'Klingon' is not a known text encoding"):
        read(edited("xdsl", "ISO-8859-1", "Klingon"), "xdsl")


def test_a_text_stream_that_would_garble_names_is_refused():
    stream = io.TextIOWrapper(io.BytesIO(), "cp1252")
    with pytest.raises(FormatError, match="open as cp1252"):
        bnet.save(gear(["é", "b", "c"]), stream, "xml")


def test_a_failed_save_leaves_the_old_file_whole(tmp_path, monkeypatch):
    def disk_full(_):
        raise OSError(28, "No space left on device")

    (path := tmp_path / "a.bif").write_text("old")
    with pytest.raises(FormatError):
        bnet.save(gear(), path)
    monkeypatch.setattr(os, "fsync", disk_full)
    with pytest.raises(OSError, match=r"No space.*a\.bif"):
        bnet.save(fog(), path)
    assert (path.read_text(), os.listdir(tmp_path)) == ("old", ["a.bif"])


@pytest.mark.skipif(sys.platform == "win32", reason="POSIX permissions and links")
def test_a_save_keeps_permissions_and_links(tmp_path):
    (path := tmp_path / "a.bif").touch(0o600)
    (link := tmp_path / "link.bif").symlink_to(path)
    bnet.save(fog(), link)
    assert link.is_symlink()
    assert (bnet.load(path), path.stat().st_mode & 0o777) == (fog(), 0o600)


def test_the_limit_on_size_counts_unpacked_bytes(monkeypatch):
    monkeypatch.setattr(streams, "MOST_BYTES", 10_000)
    with pytest.raises(FormatError, match="larger than the limit"):
        read(gzip.compress(b" " * 20_000), "bif")
    with pytest.raises(FormatError, match="would pass the limit"):
        written(chain(200), "bif")


def test_damaged_gzip_is_a_format_error():
    packed = gzip.compress(sample("bif").encode())
    for data in packed[:-20], packed[:40] + b"\0" * 9 + packed[49:], packed[:2] + b"x" * 30:
        with pytest.raises(FormatError, match="gzip data is damaged"):
            read(data, "bif")


def huge_default():
    names = [f"v{i}" for i in range(50)]
    variables = "".join(f"variable {name} {{ type discrete [2] {{a, b}}; }}" for name in names)
    return f"{variables} probability ({' '.join(names)}) {{ default 0.5 0.5; }}"


@pytest.mark.parametrize(
    ("text", "format", "message"),
    [
        (huge_default(), "bif", "passes 50,000,000 entries"),
        ("BAYES 1 999999999999 1 1 0 2 0.5 0.5", "uai", "so many states"),
        ("bnet b { node a { numstates = 999999999; }; };", "dne", "no table for"),
        ("a {" * 10_000, "net", "nested more than 200 deep"),
        ("<a>" * 10_000, "xdsl", "nested over 200 deep"),
        ("[" * 200_000, "json", "nested too deep"),
        (edited("xml", "]>", '<!ENTITY a "calm">]>', "calm<", "&a;<"), "xml", "not expanded"),
        (edited("xml", "]>", '<!ENTITY a SYSTEM "fog.bif">]>'), "xml", "not expanded"),
    ],
    ids=range(8),
)
def test_files_past_the_limits_are_refused(text, format, message):
    with pytest.raises(FormatError, match=message):
        read(text, format)


RELEASED = SAMPLES.parents[1] / "released" / "files"
PIECES = [*"(){}[]<>;,|=\"'\\/%#&-. \n\0", "/*", "0", "-1", "1e999", "nan", "9" * 30, "²", "é"]


def mutated(text, rng):
    words = re.findall(r"\w+|\W", text)
    for _ in range(rng.randint(1, 3)):
        start = rng.randrange(len(words) + 1)
        length = rng.choice([0, 1, 1, 1, 2, 8, len(words)])
        copied = rng.randrange(len(words) + 1)
        options = [[], [rng.choice(PIECES)], words[copied : copied + rng.choice([1, 20])]]
        words[start : start + length] = rng.choice(options)
    return "".join(words)


def with_a_word_swapped(text, rng):
    """The syntax mostly survives this, so the damage reaches the model."""
    old, new = rng.sample(list(re.finditer(r"[\w.]+", text)), 2)
    return text[: old.start()] + new[0] + text[old.end() :]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("format", FORMATS)
def test_a_cut_or_mutated_file_gives_a_network_or_a_format_error(format):
    rng, text, outcomes = random.Random(0), sample(format), set()
    cuts = [text[:end] for end in range(0, len(text), 3)]
    for damaged in cuts + [mutated(text, rng) for _ in range(1000)]:
        try:
            outcomes.add(type(read(damaged, format)))
        except FormatError:
            outcomes.add(FormatError)
    assert outcomes == {BayesianNetwork, FormatError}


def over_time():
    """A plate with an anchor, a constant, a terminal, two orders and a noisy-MAX node."""
    states, half = ["yes", "no"], [[0.5, 0.5]]
    before = [bnet.Previous("a"), bnet.Previous("a", 2)]
    return bnet.TemporalNetwork(
        constant=[CPT("anchor", states, half), CPT("fixed", states, half)],
        first=[CPT("a", states, half * 2, ["anchor"]), CPT("b", states, half)],
        step=[
            CPT("a", states, half * 8, ["fixed", *before]),
            bnet.NoisyMax.noisy_or("b", {before[0]: 0.5}),
        ],
        last=[CPT("end", states, half * 2, ["b"])],
    )


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["xdsl", "binned", "fitted", "decisions", "temporal"])
def test_so_does_a_temporal_xdsl_file_or_json_of_version_2(name):
    if name == "xdsl":
        format, text = "xdsl", written(over_time(), "xdsl")
    else:
        format, text = "json", (RELEASED / f"version2_{name}.json").read_text("utf-8")
    rng, outcomes = random.Random(0), set()
    for _ in range(300):
        for damaged in mutated(text, rng), with_a_word_swapped(text, rng):
            try:
                outcomes.add(type(read(damaged, format)))
            except FormatError:
                outcomes.add(FormatError)
    assert outcomes >= {type(read(text, format)), FormatError}


@pytest.mark.parametrize("format", ["bif", "xml", "net", "json"])  # XDSL needs two states.
def test_more_parents_than_an_array_has_axes(format):
    parents = [CPT(f"p{i}", ["only"], [1]) for i in range(70)]
    net = BayesianNetwork(
        [*parents, CPT("c", ["a", "b"], [[0.25, 0.75]], [p.variable for p in parents])]
    )
    assert read(written(net, format), format) == net


def test_loading_leaves_the_garbage_collector_as_it_was():
    with pytest.raises(FormatError):
        read("", "bif")
    assert gc.isenabled()
    gc.disable()
    try:
        read(sample("bif"), "bif")
        assert not gc.isenabled()
    finally:
        gc.enable()


def test_loading_bif_imports_nothing_heavy_and_no_other_reader():
    script = "import sys, bnet; bnet.load(sys.argv[1]); print(*sys.modules)"
    command = [sys.executable, "-c", script, str(SAMPLES / "fog.bif")]
    modules = set(subprocess.run(command, capture_output=True, text=True).stdout.split())
    assert "bnet.formats.bif" in modules
    assert not modules & {"numba", "pandas", "scipy", "networkx", "bnet.formats.xdsl", "xml"}


@pytest.mark.parametrize(
    ("format", "part", "count", "message"),
    [
        ("xdsl", "<a/>", 8_000_000, "3,000,000 elements"),
        ("xml", "<a/>", 8_000_000, "3,000,000 elements"),
        ("net", "a{}", 4_000_000, "3,000,000 blocks"),
        ("dne", "a{}", 4_000_000, "3,000,000 blocks"),
        ("bif", "network{}", 4_000_000, "3,000,000 blocks"),
        ("json", "[]", 21_000_000, "20,000,000 lists"),
    ],
)
def test_a_tree_is_measured_before_it_is_built(format, part, count, message):
    with pytest.raises(FormatError, match=message):
        read(part * count, format)


def test_what_could_not_be_read_back_is_not_saved(monkeypatch):
    monkeypatch.setitem(files._PARTS, "xdsl", ("elements", "<=", 100))
    assert read(written(fog(), "xdsl"), "xdsl") == fog()
    with pytest.raises(FormatError, match="may have 100 elements"):
        written(chain(50), "xdsl")


def test_states_that_are_only_counted_are_limited(monkeypatch):
    monkeypatch.setattr(draft, "MOST_PARTS", 1500)
    nodes = "node a { numstates = 900; }; node b { numstates = 900; };"
    for text, format in (f"bnet n {{ {nodes} }};", "dne"), ("BAYES 1 1600" + " 0" * 1600, "uai"):
        with pytest.raises(FormatError, match="passes 1,500 states"):
            read(text, format)


COIN = "variable c { type discrete [2] { h, t }; } probability (c) { table 0.5 0.5; }"
XML_COIN = "<VARIABLE><NAME>c</NAME><OUTCOME>h</OUTCOME></VARIABLE>"
NOISY = "variable e { type discrete [2] { y, n }; } probability (e | c) { property function max;"


@pytest.mark.parametrize(
    ("format", "text", "message"),
    [
        ("bif", f"{sample('bif')} network other {{ }} {COIN}", "A second network"),
        ("bif", f"{COIN} {NOISY} (h) 0.9 0.1; default 0 1; }}", "noisy-max shorthand"),
        ("net", sample("net") + "net { }", "A second network"),
        ("net", edited("net", "node_size", 'node c { states = ("h"); } x'), "inside 'net'"),
        ("dne", edited("dne", "evidence = gale;", "node c { states = (h); };"), "inside 'W'"),
        ("dne", edited("dne", "kind = NATURE;", "kind = DECISION; kind = NATURE;"), "kind twice"),
        ("xml", edited("xml", "</NETWORK>", f"</NETWORK>{XML_COIN}"), "directly in <network>"),
        ("xdsl", edited("xdsl", "</nodes>", '</nodes><cpt id="c" />'), "directly in <nodes>"),
    ],
    ids=range(8),
)
def test_no_part_of_a_model_is_passed_over(format, text, message):
    with pytest.raises(FormatError, match=message):
        read(text, format)
