"""The checks leave right host programs alone, and report them once a wait is taken out."""

import pytest

from checks.host_programs import is_harmless, is_reported, right_program, wrong_program


def test_the_programs_do_all_that_the_script_knows():
    steps = {step.what for seed in range(40) for thread in right_program(seed) for step in thread}
    assert len(steps) == 21


@pytest.mark.slow
@pytest.mark.parametrize("first", [0, 20])
def test_right_programs_are_clean_and_keep_their_results(first):
    assert is_harmless(range(first, first + 20))


@pytest.mark.slow
@pytest.mark.parametrize("seed", [seed for seed in range(8) if wrong_program(seed)])
def test_a_missing_wait_is_reported(seed):
    assert is_reported(wrong_program(seed))
