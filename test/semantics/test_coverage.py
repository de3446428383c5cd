"""Every intrinsic that the lowering can emit is accounted for, and misuse is an error, not wrong code."""

import importlib

import pytest

from esimd_lower._cpu.passes.refusals import KNOWN
from esimd_lower._errors import LoweringError
from esimd_lower._genx.intrinsics import GENX, MESSAGES
from esimd_lower._genx.sends.restating import STEMS
from esimd_lower._ir import Module
from esimd_lower._semantics import apply
from semantics import test_builtins, test_work_items

# They need the whole kernel or launch, so passes replace them; see test/cpu.
OF_THE_LAUNCH = {"address.convert", "vload", "vstore", "lane.id"}
IN_PROGRAMS = {*STEMS, "media.ld", "media.st", "fence", "lsc.fence"}
# test/ordinary/features.cpp compares these with SYCL's own functions on the host, or with known values.
OF_ORDINARY_KERNELS = {
    *(f"__spirv_BuiltInSubgroup{relation}MaskKHR" for relation in ("Eq", "Ge", "Gt", "Le", "Lt")),
    *(
        f"__spirv_{conversion}_rt{mode}"
        for conversion in ("ConvertFToS", "ConvertFToU", "ConvertSToF", "ConvertUToF", "FConvert")
        for mode in "enpz"
    ),
    "__spirv_GenericCastToPtrExplicit_ToPrivate",
    "__spirv_GroupNonUniformBallotBitCount",
    *(f"__spirv_ocl_{fast}{name}" for fast in ("", "fast_") for name in ("distance", "length", "normalize")),
    *(f"__spirv_ocl_{sign}_{name}" for sign in "su" for name in ("mad_hi", "mad_sat", "upsample")),
    *(f"__spirv_ocl_{name}" for name in ("cross", "fract", "frexp", "ilogb", "lgamma_r", "nan")),
    *(f"__spirv_ocl_{name}" for name in ("nextafter", "remquo", "rootn")),
}
FAMILIES = (
    "atomics",
    "blocks_2d",
    "builtins",
    "dpas",
    "floats",
    "integers",
    "messages",
    "regions",
    "small_floats",
)


def test_each_emitted_intrinsic_has_semantics():
    assert set(GENX) - KNOWN - set(STEMS) == {
        *OF_THE_LAUNCH,
        "biased.rounding.hf8",
    }  # the latter is refused


def test_each_rule_and_message_is_compared_with_a_model():
    modules = (importlib.import_module(f"semantics.test_{family}") for family in FAMILIES)
    tested = {case.stem for module in modules for case in module.CASES}
    messages = {item.stem for item in MESSAGES}
    assert {
        *apply.RULES,
        *messages,
    } - IN_PROGRAMS - OF_ORDINARY_KERNELS - tested - test_work_items.STEMS - test_builtins.STEMS == set()


def apply_semantics(module):
    kernel = module.listing.functions["Sample"]
    apply.lower_memory(kernel, {})
    apply.lower_regions(kernel)
    apply.lower_arithmetic(kernel)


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
        (("dpas.nosrc0", "<8 x i32> %v", "<8 x i32> %v", "i32 17304845"), "precision 13 is unknown"),
        (("dpas.nosrc0", "<8 x i32> %v", "<8 x i32> %v", "i32 17303560"), "not 1 x 32 and 32 x 8 matrices"),
    ],
)
def test_a_malformed_call_is_an_error_that_names_the_kernel(call, problem):
    with pytest.raises(LoweringError, match=f"in kernel 'Sample': {call[0]}.*{problem}"):
        apply_semantics(kernel_calling("<8 x i32>", *call))


def test_a_longer_name_is_not_taken_for_a_known_stem():
    module = kernel_calling("<8 x i32>", "oword.ld.predef.surface.v8i32", "i32 0", "i32 %n", "i32 0")
    apply_semantics(module)
    assert "call <8 x i32> @llvm.genx.oword.ld.predef.surface" in str(module)


def test_a_constant_region_is_one_shuffle():
    module = kernel_calling(
        "<4 x i32>", "rdregioni", "<8 x i32> %v", "i32 0", "i32 4", "i32 2", "i16 4", "i32 0"
    )
    apply_semantics(module)
    shuffle, _ = module.listing.functions["Sample"].instructions()
    assert (shuffle.opcode, shuffle.operands[2].integers) == ("shufflevector", [1, 3, 5, 7])
