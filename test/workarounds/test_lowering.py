"""Where workarounds are applied, what is refused, and what a crash of the back end says."""

import re

import pytest

from esimd_lower import LoweringError, LoweringWarning, lower
from esimd_lower._driver import cached_tool
from esimd_lower._driver.lowering import lower_file
from esimd_lower._genx.devices import device_named
from esimd_lower._gpu import ocloc
from esimd_lower._ir.detours import PREFIX
from esimd_lower.passes.analysis.pinned_registers import arguments_end
from esimd_lower.passes.options import Options
from lowering.snippets import HEADER, esimd_lower, kernel, with_line
from support.building import command, run

ROOT_BODY = """  %x = load <8 x float>, ptr addrspace(1) %p
  %root = call <8 x float> @llvm.genx.ieee.sqrt.v8f32(<8 x float> %x)
  store <8 x float> %root, ptr addrspace(1) %p"""
DECLARATION = "declare <8 x float> @llvm.genx.ieee.sqrt.v8f32(<8 x float>)"
ROOT = kernel("ptr addrspace(1) %p", ROOT_BODY, rest=DECLARATION)


def has_detour(spirv):
    return PREFIX.encode() in spirv


def test_genx_ir_has_none_and_gets_them_on_its_way_to_spirv():
    stored = lower(ROOT).text
    assert PREFIX not in stored
    assert has_detour(lower(stored).spirv())
    assert has_detour(lower(stored, device="dg2").spirv())
    assert not has_detour(lower(stored, device="pvc").spirv())
    assert not has_detour(lower(stored, no_workarounds=["ieee-root"]).spirv())
    assert not has_detour(lower(stored, no_workarounds="all").spirv())


def test_an_edited_kernel_gets_them(tmp_path):
    assert has_detour(lower_file(lower(ROOT).text.encode(), tmp_path / "Blur.ll", Options()).bitcode)


def test_reading_spirv_gives_the_instruction_back():
    text = lower(lower(ROOT).spirv()).text
    assert PREFIX not in text
    assert len(re.findall(r"call .*@llvm.genx.ieee.sqrt", text)) == 1


def test_an_unknown_name_is_refused_with_the_known_ones():
    expected = "unknown workaround 'root': choose from abs-in-logic, "
    assert expected in esimd_lower("-", "--no-workaround=root", input=ROOT, status=2).stderr
    assert expected in run(command("esimd-c++"), "--esimd-no-workaround=all,root", status=2).stderr
    with pytest.raises(ValueError, match=expected):
        lower(ROOT, no_workarounds=["root"])


def crashing_spirv():
    """Of five kernels, dg2's back end fails on the fourth."""
    bodies = [ROOT_BODY if number == 3 else "store i32 1, ptr addrspace(1) %p" for number in range(5)]
    kernels = (kernel("ptr addrspace(1) %p", body, name=f"_ZTS2K{n}") for n, body in enumerate(bodies))
    source = HEADER + "".join(text.removeprefix(HEADER) for text in kernels) + DECLARATION + "\n"
    return lower(source, no_workarounds="all").spirv()


def test_a_crash_of_the_back_end_names_its_kernel():
    with pytest.raises(LoweringError, match=r"(?s)in kernel 'K3': ocloc .*note: .*link with esimd-c\+\+"):
        ocloc.build(crashing_spirv(), "dg2")


def test_so_does_a_crash_in_an_ahead_of_time_build(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # the back end leaves a file with its errors
    (tmp_path / "in.spv").write_bytes(crashing_spirv())
    files = "-file", str(tmp_path / "in.spv"), "-output", str(tmp_path / "out")
    with pytest.raises(LoweringError, match=r"in kernel 'K3': ocloc .*\nnote: this is a defect"):
        cached_tool.run_cached("ocloc", [*files, "-spirv_input", "-device", "dg2", "-options", "-vc-codegen"])


def pinned(offset):
    body = "store <16 x i32> splat (i32 1), ptr @window ; here\n"
    variable = f'@window = global <16 x i32> zeroinitializer "genx_volatile" "genx_byte_offset"="{offset}"'
    return with_line(kernel("ptr addrspace(1) %p, i64 %a, i64 %b", body, rest=variable), 7)


def test_a_variable_on_the_arguments_is_refused():
    problem = (
        "'window' is pinned to byte 128 of the registers, but on pvc the kernel's arguments reach to byte 160"
    )
    with pytest.raises(LoweringError, match=rf"'Blur' at blur.cpp:\d: {problem}\nnote: .* at least 192"):
        lower(pinned(128), device="pvc")
    with pytest.warns(LoweringWarning, match=rf"{problem}\nnote: for any GPU, .* at least 256"):
        lower(pinned(128))
    assert lower(pinned(128), device="dg2").kernels
    assert lower(pinned(192), device="pvc").kernels


@pytest.mark.parametrize("device", ["dg2", "pvc"])
@pytest.mark.parametrize(
    ("parameters", "builtin"),
    [
        ("i8 %a, i64 %b, i16 %c", "LocalInvocationId"),
        ("i32 %a, ptr byval([4 x i64]) %b, ptr addrspace(3) %c, i32 %d", "GlobalInvocationId"),
        ("i64 %a, i64 %b, i64 %c, i64 %d, float %e", "GlobalSize"),
        ("i32 %a", "NumWorkgroups"),
    ],
)
def test_the_arguments_end_where_the_back_end_says(device, parameters, builtin):
    body = f"%id = load i64, ptr addrspace(1) @__spirv_BuiltIn{builtin}\nstore i64 %id, ptr addrspace(1) %p"
    variable = f"@__spirv_BuiltIn{builtin} = external addrspace(1) constant <3 x i64>"
    lowered = lower(kernel(f"{parameters}, ptr addrspace(1) %p", body, rest=variable))
    (built,) = ocloc.disassemble(lowered.binary(device), device).values()
    end = max(item["offset"] + item["size"] for item in built.ze_info["payload_arguments"])
    gpu = device_named(device)
    assert arguments_end(lowered._module.listing.kernels()[0], gpu) == 2 * gpu.register_bytes + end
