"""Every intrinsic that the lowering can emit is accounted for, and misuse is an error, not wrong code."""

import importlib
import re

import pytest

from esimd_lower._cpu.semantics import REFUSED, SUPPORTED, Memory, apply_semantics, refusal
from esimd_lower._errors import LoweringError
from esimd_lower._intrinsics import emitted_stems
from esimd_lower._ir import Module
from semantics import test_work_items
from support.building import ROOT

# They need the whole kernel or launch, so other steps of the translation replace them; see test/cpu.
OF_THE_LAUNCH = {"address.convert", "slm.init", "vload", "vstore", "fence", "lsc.fence"}
OF_THE_LAUNCH |= {"barrier", "sbarrier", "nbarrier", "nbarrier.arrive"}
FAMILIES = ("atomics", "blocks_2d", "dpas", "floats", "integers", "messages", "regions")


def test_each_emitted_intrinsic_has_semantics_or_a_named_refusal():
    assert emitted_stems() - SUPPORTED - set(REFUSED) == OF_THE_LAUNCH


def test_only_raw_sends_images_and_dpasw_are_refused():
    assert [stem for stem in REFUSED if not stem.startswith(("raw.send", "media.", "dpasw"))] == []
    assert not SUPPORTED & set(REFUSED)
    assert "dpasw" in refusal("llvm.genx.dpasw.nosrc0.v64f32.v64i32.v32i32")
    assert refusal("llvm.genx.dpas.nosrc0.v64f32.v64i32.v64i32") is None


def test_each_supported_intrinsic_is_compared_with_a_model():
    modules = (importlib.import_module(f"semantics.test_{family}") for family in FAMILIES)
    assert {case.stem for module in modules for case in module.CASES} | test_work_items.STEMS == SUPPORTED - {
        "slm.load",
        "slm.store",
    }


def test_the_manual_names_each_refusal():
    named = set(re.findall(r"`([\w.]+)`", (ROOT / "docs/cpu-semantics.md").read_text()))
    assert set(REFUSED) <= named


def kernel_calling(result, callee, *arguments):
    types = ", ".join(argument.rpartition(" ")[0] for argument in arguments)
    return Module.parse(f"""
declare {result} @llvm.genx.{callee}({types})
define spir_kernel void @Sample(i32 %n, <8 x i32> %v) {{
  call {result} @llvm.genx.{callee}({", ".join(arguments)})
  ret void
}}""")


@pytest.mark.parametrize(
    ("call", "problem"),
    [
        (
            ("rdregioni", "<8 x i32> %v", "i32 0", "i32 3", "i32 1", "i16 0", "i32 0"),
            "width 3 does not divide",
        ),
        (
            ("rdregioni", "<8 x i32> %v", "i32 0", "i32 8", "i32 %n", "i16 0", "i32 0"),
            "stride must be a constant",
        ),
        (("rdregioni", "<8 x i32> %v"), "cannot take 1 operands"),
        (("smax", "<8 x i32> %v", "i32 %n"), "do not fit together"),
        (("lzd", "i32 %n"), "result cannot be <8 x i32>"),
        (("dpas.nosrc0", "<8 x i32> %v", "<8 x i32> %v", "i32 17304333"), "precision 11 is unknown"),
        (("dpas.nosrc0", "<8 x i32> %v", "<8 x i32> %v", "i32 17303560"), "not 1 x 32 and 32 x 8 matrices"),
    ],
)
def test_a_malformed_call_is_an_error_that_names_the_kernel(call, problem):
    with pytest.raises(LoweringError, match=f"in kernel 'Sample': {call[0]}.*{problem}"):
        apply_semantics(kernel_calling("<8 x i32>", *call), Memory())


def test_a_longer_name_is_not_taken_for_a_known_stem():
    module = kernel_calling("<8 x i32>", "oword.ld.predef.surface.v8i32", "i32 0", "i32 %n", "i32 0")
    apply_semantics(module, Memory())
    assert "call <8 x i32> @llvm.genx.oword.ld.predef.surface" in str(module)


def test_a_constant_region_is_one_shuffle():
    module = kernel_calling(
        "<4 x i32>", "rdregioni", "<8 x i32> %v", "i32 0", "i32 4", "i32 2", "i16 4", "i32 0"
    )
    apply_semantics(module, Memory())
    shuffle, _ = module.listing.functions["Sample"].instructions()
    assert (shuffle.opcode, shuffle.operands[2].integers) == ("shufflevector", [1, 3, 5, 7])
