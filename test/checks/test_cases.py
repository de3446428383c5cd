"""Each faulty kernel is reported at its marked lines and nowhere else, and its twin is clean."""

import pytest

from checks.programs import BUILDS, CASES, OPTIMISED_STATEFUL, run_cases

pytestmark = pytest.mark.slow


def _places(finding):
    sites = [finding, *([finding["other"]] if "other" in finding else [])]
    return {(finding["severity"], finding["kind"], site["location"].rpartition("/")[2]) for site in sites}


@pytest.mark.parametrize(
    ("build", "case"), [(build, case) for build in BUILDS for case in CASES if build.has(case)], ids=str
)
def test_fault_is_reported_at_its_line(build, case):
    found = run_cases(build, "faulty").by_case[case]
    assert set().union(*map(_places, found)) == CASES[case].expected
    notes = (item[key]["location"] for item in found for key in ("origin", "fence") if key in item)
    assert {location.rpartition("/")[2] for location in notes} >= CASES[case].causes


@pytest.mark.parametrize("build", BUILDS, ids=str)
def test_bad_accesses_do_no_harm_and_the_program_goes_on(build):
    done = run_cases(build, "faulty")
    assert (done.status, done.stdout) == (1, "finished\n")


@pytest.mark.parametrize("build", BUILDS, ids=str)
def test_twins_are_clean(build):
    done = run_cases(build, "fixed")
    assert (done.status, done.stdout, done.report["findings"]) == (0, "finished\n", [])
    assert (done.report["version"], done.report["total"], done.report["occurrences"]) == (1, 0, 0)
    assert done.stderr.startswith(f"esimd-run: checked {len(done.report['checked'])} kernels in ")


def test_plain_check_finds_all_but_races():
    def found(option):
        findings = run_cases(OPTIMISED_STATEFUL, "faulty", option=option).report["findings"]
        return {place for finding in findings for place in _places(finding)}

    everything = found("--check=races")
    assert found("--check") == {place for place in everything if place[1] != "data-race"} != everything
