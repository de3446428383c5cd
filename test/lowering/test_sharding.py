"""A large module is lowered in parts, with the same result as in one piece."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from esimd_lower import lower
from esimd_lower._ir import Module
from esimd_lower._options import Options
from esimd_lower._sharding import lowering
from esimd_lower._sharding.shards import find_shards
from lowering.snippets import HEADER, esimd_lower, function_text, mangle

COUNT, GLOBAL, INIT, MARK = 130, "ptr addrspace(1)", mangle("slm_init"), "!sycl_explicit_simd !{}"
VLOAD = mangle("vload")
DECLARATIONS = f"""
declare void @{INIT}(i32)
declare <4 x i32> @{VLOAD}(ptr)
declare void @llvm.lifetime.start.p0(ptr)
define linkonce_odr void @reserve(i32 %n) {{
  %unused = alloca i32
  call void @llvm.lifetime.start.p0(ptr %unused)
  call void @{INIT}(i32 %n)
  ret void
}}
"""


def many(last="", rest="", marks=MARK, count=COUNT):
    """`last` and `marks` belong to the last kernel."""
    kernels = [
        f"define spir_kernel void @k{n}({GLOBAL} %a) {marks if n == count else MARK}"
        f" !kernel_arg_accessor_ptr !{{i1 1}} {{\n"
        f"{last if n == count else f'call void @reserve(i32 {n})'}\nret void\n}}\n"
        for n in range(1, count + 1)
    ]
    return "".join([HEADER, *kernels, DECLARATIONS, rest])


def bitcode(source):
    return Module.parse(source).bitcode()


def in_shards(source, read_ahead=False):
    shards = find_shards(bitcode(source))
    if read_ahead:
        shards.read_ahead()
    return lowering.lower_in_shards(shards, Options())


HELPER = "define internal void @f() %s { ret void }"
VECTOR_LOAD = f"%p = alloca <4 x i32>\n%v = call <4 x i32> @{VLOAD}(ptr %p)"
CASES = {
    "independent": (many(), True),
    "eight parts": (many(count=515), True),
    "an unmarked kernel whose intrinsic leaves no trace": (many(VECTOR_LOAD, marks=""), True),
    "a helper that says alwaysinline": (many("call void @f()", HELPER % "alwaysinline"), True),
    "a helper that says noinline": (many("call void @f()", HELPER % "noinline"), True),
    "a constant simd global": (
        many(
            "call void @g(ptr @v)",
            "declare void @g(ptr)\n@v = internal constant { <2 x i32> } zeroinitializer",
        ),
        True,
    ),
    "an exported constant": (many(rest="@g = constant i32 1"), False),
    "a call that says noinline": (many("call void @f() noinline", HELPER % ""), False),
    "an intrinsic that says noinline": (many(VECTOR_LOAD + " noinline"), False),
    "a lane function": (many("call void @f()", HELPER % "!sycl_esimd_vectorize !{i32 8}"), False),
    "one kernel shows the mode": (many(f"store i32 1, {GLOBAL} %a"), False),
    "a writable global": (many("store i32 1, ptr @g", "@g = internal global i32 0"), False),
    "a call that stays": (many("call void @f()", HELPER % '"VCStackCall"'), False),
    "an ordinary kernel": (many(marks=""), False),
    "a kernel that names another part's": (many("call void @g(ptr @k1)", "declare void @g(ptr)"), False),
    "a name like a lifetime marker's": (many(rest="declare void @my.llvm.lifetime.x()"), False),
    "a function without a name": (many(rest="declare void @0()"), True),
}


def globals_of(text):
    return [line for line in text.splitlines() if line.startswith("@")]


@pytest.mark.parametrize("case", CASES)
def test_same_kernels(case):
    source, is_sharded = CASES[case]
    assert (in_shards(source) is not None) == is_sharded
    text = esimd_lower("-", input=bitcode(source)).stdout.decode()
    whole, parts = lower(source), lower(text)
    assert parts.kernels == whole.kernels and len(whole.kernels) >= COUNT - 1
    for name in ("k1", f"k{COUNT}"):
        assert function_text(text, name).split("{")[1:] == function_text(whole.text, name).split("{")[1:]
    assert globals_of(text) == globals_of(whole.text)
    assert "probe-stack" not in text and "lifetime_" not in text


def test_the_output_is_the_same_on_every_machine(monkeypatch):
    source, texts = many(count=300), set()
    for cores in (1, 2, 16):
        monkeypatch.setattr(lowering, "usable_cores", lambda cores=cores: cores)
        texts.add(str(in_shards(source, read_ahead=cores == 2)))
    assert len(texts) == 1 and "@k300(" in texts.pop()


def test_text_gives_what_bitcode_gives():
    as_bitcode = esimd_lower("-", input=bitcode(many())).stdout.decode()
    assert esimd_lower("-", input=many()).stdout == as_bitcode


@pytest.mark.parametrize(
    ("last", "message"),
    [
        ("call void @reserve(i32 1)\n" * 2, f"in kernel 'k{COUNT}': slm_init is called more than once"),
        ("%x = add i32 %y, 1\n%y = add i32 1, 1", "does not dominate all uses"),
        ("%x = alloca <70000 x i8>", "70000 lanes is longer than the limit"),
    ],
)
def test_an_error_in_one_part_is_reported_once(last, message):
    said = esimd_lower("-", input=bitcode(many(last)), status=1).stderr.decode()
    assert said.count("error:") == 1 and message in said


SAMPLE = bitcode(many())


@settings(max_examples=150, deadline=None)
@given(st.integers(0, len(SAMPLE) - 1), st.integers(1, 255), st.booleans())
def test_damaged_bitcode_is_divided_or_left_to_llvm(position, flipped, is_cut_off):
    rest = b"" if is_cut_off else SAMPLE[position + 1 :]
    data = SAMPLE[:position] + bytes([SAMPLE[position] ^ flipped]) + rest
    shards = find_shards(data)
    assert shards is None or len(shards.data(0)) == len(data)
