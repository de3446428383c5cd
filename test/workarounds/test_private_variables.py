"""`ESIMD_PRIVATE` variables that a kernel would share through a function pointer."""

import pytest

from cpu.running import FEATURES, esimd_run
from esimd_lower import LoweringWarning, lower
from support.building import compile_object, device_ir_of

pytestmark = pytest.mark.slow

PROBLEM = r"'fibonacci\(int\)' is called through a pointer, so on a GPU it does not share 'calls' with"


def test_the_back_end_still_loses_them():
    done = esimd_run("--binary", "--device=pvc", FEATURES.executable(), "function_pointers", status=1)
    assert "called[0]: got 0, want 1" in done.stdout


def test_a_device_refuses_them():
    done = esimd_run("--device=pvc", FEATURES.executable(), "function_pointers", status=1)
    assert "is called through a pointer" in done.stderr
    assert esimd_run("--device=pvc", FEATURES.executable(), "private_globals").stdout == "PASS\n"


def test_without_a_device_the_lowering_warns():
    with pytest.warns(LoweringWarning, match=PROBLEM):
        lower(device_ir_of(compile_object(FEATURES.source, *FEATURES.flags)))
