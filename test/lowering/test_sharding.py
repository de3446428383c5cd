"""A large module is lowered in parts, with the same result as in one piece."""

import pytest

from esimd_lower import lower
from esimd_lower._commands.sharding import lower_in_shards
from esimd_lower._options import Options
from esimd_lower._reader import read_module
from lowering.snippets import HEADER, esimd_lower, function_text, mangle

COUNT, GLOBAL, INIT = 130, "ptr addrspace(1)", mangle("slm_init")


def many(last="", rest="", marks="!sycl_explicit_simd !{}"):
    """`last` and `marks` belong to the last kernel."""
    kernels = [
        f"define spir_kernel void @k{n}({GLOBAL} %a) {marks if n == COUNT else '!sycl_explicit_simd !{}'}"
        f" !kernel_arg_accessor_ptr !{{i1 1}} {{\n"
        f"{last if n == COUNT else f'call void @reserve(i32 {n})'}\nret void\n}}\n"
        for n in range(1, COUNT + 1)
    ]
    helper = f"define linkonce_odr void @reserve(i32 %n) {{\ncall void @{INIT}(i32 %n)\nret void\n}}\n"
    return "".join([HEADER, *kernels, helper, f"declare void @{INIT}(i32)\n", rest])


CASES = {
    "independent": (many(), True),
    "one kernel shows the mode": (many(f"store i32 1, {GLOBAL} %a"), False),
    "a writable global": (many("store i32 1, ptr @g", "@g = internal global i32 0"), False),
    "a call that stays": (
        many("call void @f()", 'define internal void @f() "VCStackCall" { ret void }'),
        False,
    ),
    "an ordinary kernel": (many(marks=""), False),
}


@pytest.mark.parametrize("case", CASES)
def test_same_kernels(case):
    source, is_sharded = CASES[case]
    assert (lower_in_shards(read_module(source.encode()), Options()) is not None) == is_sharded
    whole, parts = lower(source), lower(esimd_lower("-", input=source).stdout)
    assert parts.kernels == whole.kernels and len(whole.kernels) >= COUNT - 1
    for name in ("k1", f"k{COUNT}"):
        assert (
            function_text(parts.text, name).split("{")[1:] == function_text(whole.text, name).split("{")[1:]
        )


def test_an_error_in_one_part_is_reported_once():
    message = esimd_lower("-", input=many("call void @reserve(i32 1)\n" * 2), status=1).stderr
    assert (
        message.count("error:") == 1 and f"in kernel 'k{COUNT}': slm_init is called more than once" in message
    )
