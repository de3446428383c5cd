"""What a report says, as text and as JSON."""

import re

import pytest

from checks.programs import CASES, FOLDER, OPTIMISED, WITHOUT_LINES, run_cases
from support.building import command, run

pytestmark = pytest.mark.slow


def _only(case):
    [finding] = run_cases(OPTIMISED, "faulty").by_case[case]
    return finding


def _line(case):
    [(*_, location)] = CASES[case].expected
    return location


def _block_of(case):
    """The lines of text about one finding."""
    blocks = re.split(
        r"^(?=\S+ error: |esimd-run: )", run_cases(OPTIMISED, "faulty").stderr, flags=re.MULTILINE
    )
    [block] = (block for block in blocks if f"'{case}<" in block)
    return re.sub(r"0x\w+", "ADDRESS", block).splitlines()


FIELDS = {
    "UnguardedStore": dict(access="write", size=64, offset=1024, bytes_past_end=64, count=16, global_id=[16]),
    "OneBadLane": dict(size=4, lane=5, offset=100, bytes_past_end=40, count=1),
    "CachedLoad": dict(access="read", size=64, lane=15, bytes_past_end=4),
    "PointerInStruct": dict(offset=-4, bytes_before_start=4),
    "BufferAtomic": dict(access="atomic write", lane=7, count=4),
    "PastSlm": dict(allocation={"kind": "SLM", "size": 252}, local_id=[3], count=2),
    "PastSubBuffer": dict(allocation={"kind": "buffer", "size": 256, "argument": 0}),
    "MisalignedHalves": dict(alignment=4, bytes_past_alignment=2, size=32),
    "WrappedGather": dict(true_offset=2**32, offset=0),
    "RegionRead": dict(lane=6, element=16, allocation={"kind": "vector", "size": 64, "elements": 16}),
    "SurfaceTallerThanMemory": dict(lane=2, size=16, count=2),
    "TooLargeForHalf": dict(lane=5, operands=["70000"], result="inf"),
    "MaskedLanes": dict(lane=8),
    "InHelper": dict(global_id=[1, 2], local_id=[0, 2], group_id=[1, 0]),
}


@pytest.mark.parametrize("case", FIELDS)
def test_fields(case):
    finding = _only(case)
    assert {key: finding.get(key) for key in FIELDS[case]} == FIELDS[case]


def test_json_gives_the_whole_path():
    finding = _only("ScalarRead")
    assert f"{finding['file']}:{finding['line']}" == str(FOLDER / "cases" / _line("ScalarRead"))
    assert finding["allocation"]["usm"] == "host"


def test_text_of_an_overrun():
    assert _block_of("UnguardedStore") == [
        f"{_line('UnguardedStore')}: error: out-of-bounds: write of 64 bytes at offset 1024 of a shared USM "
        "allocation of 1024 bytes at ADDRESS: it ends 64 bytes past the end",
        "  in kernel 'UnguardedStore<true>', work-item 16 (number 16 of group 0), lane 0; 16 times in all",
    ]


def test_text_shows_the_calls_above_and_below_the_line():
    first, _, caller, *below = _block_of("InHelper")
    assert first.startswith(_line("InHelper"))
    assert caller == f"    called from pointers.hpp:{_only('InHelper')['line'] + 3}"
    assert re.fullmatch(r"    through copy_to at memory\.hpp:\d+", below[0])


def test_a_race_names_both_accesses():
    race = _only("OutsideNamedBarrier")
    sides = {(side["access"], side["size"], *side["global_id"]) for side in (race, race["other"])}
    assert sides == {("write", 4, 3), ("read", 4, 2)}
    assert _block_of("OutsideNamedBarrier")[-1].startswith(
        f"{race['other']['location']}: note: the other access"
    )


def test_surface_rules_are_named():
    found = run_cases(OPTIMISED, "faulty").by_case["SurfaceRules"]
    assert [(item["quantity"], item["must_be"], item["limit"]) for item in found] == [
        ("width in bytes", "at least", 64),
        ("pitch in bytes", "a multiple of", 16),
        ("pitch in bytes", "at least", 128),
        ("base address", "a multiple of", 64),
    ]


def test_total_comes_last():
    done = run_cases(OPTIMISED, "faulty")
    counts = [finding["count"] for finding in done.report["findings"]]
    assert (done.report["total"], done.report["occurrences"]) == (len(counts), sum(counts))
    assert done.stderr.endswith(
        f"esimd-run: {done.report['errors']} errors and {done.report['warnings']} warnings\n"
    )


def test_without_debug_information_it_says_to_add_g():
    done = run_cases(WITHOUT_LINES, "faulty", "UnguardedBufferStore", "OverlappingRows")
    assert [(item["kind"], item["location"]) for item in done.report["findings"]] == [
        ("out-of-bounds", None),
        ("data-race", None),
    ]
    assert (done.status, done.stderr.count("add -g")) == (1, 2)
    assert "add -g" not in run_cases(WITHOUT_LINES, "fixed").stderr


def test_json_that_cannot_be_written_is_an_error(tmp_path):
    target = tmp_path / "absent" / "report.json"
    done = run(command("esimd-run"), f"--check-json={target}", "true", status=1)
    assert str(target) in done.stderr
    assert "Traceback" not in done.stderr
