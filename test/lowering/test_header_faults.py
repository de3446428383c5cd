"""Where the headers ask for the wrong operation, the lowering gives the right one, or refuses."""

from pathlib import Path

import pytest

from esimd_lower import LoweringError, lower
from support.building import build_program, command, device_ir, run

pytestmark = pytest.mark.slow

SOURCE = Path(__file__).with_name("header_faults.cpp")


@pytest.mark.parametrize("options", [[], ["--binary"]], ids=["IR", "machine code"])
def test_values(options):
    program = build_program(SOURCE, "-O2", driver="esimd-c++")
    assert run(command("esimd-run"), "--device=bmg", *options, program).stdout == "PASS\n"


def test_a_2d_store_of_bfloat16_is_refused():
    line = next(n for n, text in enumerate(SOURCE.read_text().splitlines(), 1) if text.endswith("refused"))
    with pytest.raises(LoweringError, match=f"header_faults.cpp:{line}: store_2d of bfloat16"):
        lower(device_ir(SOURCE, "-O2", "-g", "-DSTORE"))
