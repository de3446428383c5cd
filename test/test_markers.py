"""A test that compiles C++ cannot slip into `scripts/test --quick`."""

import pytest

from support.building import CORPUS, command, run


def test_starting_a_compiler_needs_the_slow_marker():
    with pytest.raises(AssertionError, match="mark it with"):
        run(command("esimd-c++"), "absent.cpp")


def test_a_cached_program_needs_it_too():
    with pytest.raises(AssertionError, match="mark it with"):
        CORPUS["histogram"].object()
