"""The parsers of file tables, properties and response files. Hypothesis is seeded, so runs repeat."""

import contextlib
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from esimd_lower._driver import response_files, targets
from esimd_lower._driver.file_table import ImageFiles, parse_table
from esimd_lower._driver.properties import DEAD_ARGUMENTS, IMPORTS, Properties
from esimd_lower._errors import LoweringError

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=150)

paths = st.text(st.characters(exclude_characters="|\n\0", codec="utf-8"), min_size=1).map("/{}".format)
names = st.text("abcXYZ_$. =é/", min_size=1).map("_{}_".format)
values = st.integers(0, 2**32).map("1|{}".format) | st.text("ABCxyz09+/=", max_size=30).map("2|{}".format)


def pieces(*fragments):
    """Text that is close enough to a format to get past its first check."""
    return st.lists(st.sampled_from(fragments) | st.text(max_size=3)).map("".join)


@seeded
@given(st.lists(st.tuples(paths, paths, paths)))
@pytest.mark.slow
def test_a_table_gives_back_its_paths(rows):
    text = "[Code|Properties|Symbols]\n" + "".join("|".join(row) + "\n" for row in rows)
    assert parse_table(text, "t") == [ImageFiles(*map(Path, row)) for row in rows]


def test_table_columns_are_found_by_name():
    assert parse_table("[Symbols|Code]\na.sym|a.bc\n|b.bc", "t") == [
        (Path("a.bc"), None, Path("a.sym")),
        (Path("b.bc"), None, None),
    ]


@pytest.mark.parametrize("text", ["", "a.bc\n", "[Properties]\na\n", "[Code|Symbols]\na\n", "[Code]\na|b\n"])
def test_a_malformed_table_is_refused(text):
    with pytest.raises(LoweringError, match=r"^x\.table: error: "):
        parse_table(text, "x.table")


@seeded
@given(pieces("[Code]\n", "[Code|Symbols]\n", "|", "\n", "[", "]", "a.bc"))
def test_any_table_is_read_or_refused_by_name(text):
    try:
        assert all(isinstance(image.code, Path) for image in parse_table(text, "x.table"))
    except LoweringError as error:
        assert error.file == "x.table"


@seeded
@given(st.dictionaries(names, st.dictionaries(names, values, max_size=4), max_size=4))
def test_properties_are_written_as_they_were_read(sections):
    text = "".join(
        f"[{section}]\n" + "".join(f"{name}={value}\n" for name, value in entries.items())
        for section, entries in sections.items()
    )
    properties = Properties(text, "p")
    assert properties.sections == sections
    assert str(properties) == text


@seeded
@given(pieces(f"[{DEAD_ARGUMENTS}]\n", "k=2|", "k=1|", "=", "|", "\n", "JAAAAAAAAAg", "////////////", "A"))
def test_any_properties_are_read_or_refused_by_name(text):
    try:
        assert len(Properties(text, "x.prop").dead_arguments("k")) <= 6 * len(text)
    except LoweringError as error:
        assert error.file == "x.prop"


def mask(digits):
    return Properties(f"[{DEAD_ARGUMENTS}]\nk=2|{digits}\n", "p").dead_arguments("k")


def test_a_mask_that_dpcpp_wrote():
    assert mask("JAAAAAAAAAgAAA") == (False, True, *7 * [False])


@seeded
@given(st.lists(st.booleans(), max_size=200))
def test_any_mask_is_decoded(flags):
    number = len(flags) | sum(flag << 64 + position for position, flag in enumerate(flags))
    alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
    assert mask("".join(alphabet[number >> shift & 63] for shift in range(0, 64 + len(flags), 6))) == tuple(
        flags
    )


@pytest.mark.parametrize("digits", ["", "JAAAAAAAAAg", "JAAAAAAAAA?AAA", "//////////////"])
def test_a_damaged_mask_is_refused(digits):
    with pytest.raises(LoweringError, match="mask of k is damaged"):
        mask(digits)


def test_a_section_goes_with_its_last_entry():
    properties = Properties(f"[{IMPORTS}]\na=1|1\nb=1|1\n[other]\n", "p")
    properties.keep_only(IMPORTS, {"b"})
    assert str(properties) == f"[{IMPORTS}]\nb=1|1\n[other]\n"
    properties.keep_only(IMPORTS, set())
    assert str(properties) == "[other]\n"


@pytest.mark.parametrize(
    ("text", "arguments"),
    [
        ("-a  -b\t-c\n-d", ["-a", "-b", "-c", "-d"]),
        (r"""-DA="x y" 'p "q' a\ b""", ["-DA=x y", 'p "q', "a b"]),
        (r"""'a\'b' "c\\d" \"e""", ["a'b", "c\\d", '"e']),
        ("-a \\  \n-b", ["-a", "-b"]),
        ("# $HOME `x` ;", ["#", "$HOME", "`x`", ";"]),
        ('"left open', ["left open"]),
    ],
)
def test_response_file_quoting(text, arguments):
    assert response_files.split_arguments(text) == arguments


@seeded
@given(st.lists(st.text(" \t'\"\\a@é-", min_size=1)))
def test_arguments_survive_a_response_file(arguments):
    assert response_files.split_arguments(response_files.join_arguments(arguments)) == arguments


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "  \r\n", "\r"])
def test_a_response_file_reads_the_same_after_an_editor(tmp_path, monkeypatch, encoding, line_end):
    monkeypatch.chdir(tmp_path)
    Path("outer").write_bytes(line_end.join(["-o 'naïve name'", "@inner", "-c"]).encode(encoding))
    Path("inner").write_bytes(f"-O2{line_end}".encode(encoding))
    assert response_files.expand(["@outer", "@absent"]) == ["-o", "naïve name", "-O2", "-c", "@absent"]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"0": b"@1", "1": b"@./0"}, "includes itself"),
        ({"0": b"-c\0-g"}, "is not text"),
        ({"0": "-c".encode("utf-16")[:-1]}, "0: .*is not text"),
        ({str(n): f"@{n + 1} @{n + 1}".encode() for n in range(40)}, "exceed the limit"),
    ],
)
def test_a_bad_response_file_is_refused(tmp_path, files, message):
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    with contextlib.chdir(tmp_path), pytest.raises(LoweringError, match=message):
        response_files.expand(["@0"])


@pytest.mark.parametrize(
    ("arguments", "device"),
    [
        (["-Xs", "-device pvc"], "pvc"),
        (["-Xsycl-target-backend=spir64_gen", "-options -g -device acm-g10"], "dg2"),
        (["-Xs", "-device dg2,pvc"], None),
        (["-Xs", "-device mtl"], "mtl"),
        (["-Xs", "-device skl"], None),
        (["-DX", "-device pvc"], None),
    ],
)
def test_the_device_among_the_back_end_options(arguments, device):
    assert targets.backend_device(arguments) == device
