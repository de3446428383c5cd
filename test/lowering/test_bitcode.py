"""The bitcode that we write can be read by DPC++'s LLVM, which is older than ours."""

import pytest

from esimd_lower import LoweringWarning, lower
from esimd_lower._tools import toolchain
from lowering.snippets import esimd_lower, kernel, with_line
from support.building import ROOT, device_ir, run

LINED = with_line(kernel("ptr addrspace(1) %out", "store i32 1, ptr addrspace(1) %out ; here"), 7)


def read_by_dpcpp(bitcode):
    """Its tools print no text, so this reads what they write back."""
    return lower(run(toolchain.dpcpp_tool("llvm-link"), "-", "-o", "-", input=bitcode).stdout).text


def test_lines_are_kept():
    bitcode = esimd_lower("-", "--emit=bc", input=LINED.encode()).stdout
    assert "!DILocation(line: 7" in read_by_dpcpp(bitcode)


@pytest.mark.slow
def test_a_program_with_debug_info():
    lowered = lower(device_ir(ROOT / "examples/scale.cpp", "-g", "-O2"))
    assert "!DIBasicType" in read_by_dpcpp(lowered.bitcode())
    assert lower(lowered.bitcode()).kernels == lowered.kernels


def test_another_dpcpp_costs_only_a_warning(tmp_path, monkeypatch):
    (tmp_path / "icpx").touch(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.warns(LoweringWarning, match="may not read"):
        assert "!DILocation(line: 7" in lower(lower(LINED).bitcode()).text
