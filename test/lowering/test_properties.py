"""Seeded property tests of the readers of mangled names and printed IR.

For a longer run: ESIMD_FUZZ_EXAMPLES=20000 pytest test/lowering/test_properties.py
"""

import contextlib
import functools
import os
import re
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from esimd_lower import LoweringError, lower
from esimd_lower._ir import Module, names, syntax
from lowering.snippets import esimd_lower, mangle
from support.building import CORPUS, ROOT

pytestmark = pytest.mark.slow

EXAMPLES = int(os.environ.get("ESIMD_FUZZ_EXAMPLES", "200"))
seeded = functools.partial(
    settings,
    max_examples=EXAMPLES,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
SAMPLES = [*sorted(ROOT.glob("test/SYCLLowerIR/*.ll")), Path(__file__).parent / "front_ends/2020.ll"]
TOKEN = re.compile(r'"[^"]*"|[%@!#]?[-\w.]+|\S')

TYPES = st.recursive(
    st.sampled_from(["f", "DF16_", "PU3AS1Kf", "N4sycl3_V14halfE", "Dv16_t", "PFviE"]),
    lambda inner: st.lists(inner, min_size=1, max_size=3).map(lambda items: f"4simdI{''.join(items)}E"),
)
LITERALS = st.tuples(st.sampled_from([*"ilmjsxy", "h", "N4sycl10cache_hintE"]), st.integers(-(2**31), 2**32))


@seeded()
@given(st.lists(TYPES | LITERALS, min_size=1, max_size=12), st.sampled_from(["", "vv", "?junk"]))
def test_template_numbers_are_read_back_whatever_stands_between_them(arguments, tail):
    spelled = [
        item if isinstance(item, str) else f"L{item[0]}{item[1]}E".replace("-", "n") for item in arguments
    ]
    read = names.template_arguments(mangle("x", *spelled).removesuffix("vv") + tail)
    assert list(map(names.literal_value, read)) == [None if isinstance(a, str) else a[1] for a in arguments]


@seeded()
@given(st.text(alphabet="ILEnS_0123456789ijNTXDvP<>é\udc80", max_size=60))
def test_any_name_is_read_or_refused(tail):
    assert isinstance(names.readable(f"_Z{tail}"), str)
    with contextlib.suppress(LoweringError):
        assert all(isinstance(item, str) for item in names.template_arguments(f"_Z9__esimd_xI{tail}"))


@seeded()
@given(st.binary(min_size=1, max_size=20).filter(lambda data: b"\0" not in data and not data.isdigit()))
def test_any_symbol_survives_llvm(data):
    name = data.decode("utf-8", "surrogateescape")
    local = "%" + syntax.symbol(name)[1:]
    text = f"define spir_kernel void {syntax.symbol(name)}(i32 {local}) {{\n"
    text += f"call void {syntax.symbol(name)}(i32 {local})\n"
    (function,) = Module.parse(text + "ret void\n}").listing.kernels()
    (call, _) = function.instructions()
    assert function.name == call.callee == name and function.references() == [name]
    assert call.operands == [function.parameters[0].value] and function.users()[call.operands[0].text] == [
        call
    ]


def test_operands_of_real_code_have_the_types_of_their_definitions():
    for name in ("bitonic_sort", "byte_stream", "atomic_operations", "invoke_simd_scan"):
        for function in Module.parse(CORPUS[name].device_ir().read_bytes()).listing.definitions():
            known = {item.name: item.type for item in function.parameters}
            known |= {result: item.type for result, item in function.definitions().items()}
            used = [value for item in function.instructions() for value in item.operands if value.is_local]
            assert [known[value.text] for value in used] == [value.type for value in used]


def mutated(text, random):
    """Swap tokens for others of their kind, and drop or repeat lines: much of the result is still valid."""
    lines = [line for line in text.splitlines() if not line.startswith(";")]
    tokens = [
        *TOKEN.findall("\n".join(lines)),
        "0",
        "-1",
        "4294967295",
        "undef",
        "poison",
        "i1",
        "i64",
        "half",
        "ptr",
    ]
    for _ in range(random.randint(1, 3)):
        at = random.randrange(len(lines))
        found = list(TOKEN.finditer(lines[at]))
        if found and random.random() < 0.7:
            old = random.choice(found)
            kin = [t for t in tokens if t[0] == old[0][0] or t[-1].isdigit() == old[0].isdigit() is True]
            new = random.choice(kin or tokens)
            everywhere = random.random() < 0.5
            lines = [
                line.replace(old[0], new) if everywhere or i == at else line for i, line in enumerate(lines)
            ]
        else:
            lines[at : at + 1] = [lines[at]] * random.choice([0, 2])
    return "\n".join(lines) + "\n"


@seeded(max_examples=EXAMPLES * 3)
@given(st.sampled_from(SAMPLES), st.randoms(use_true_random=True))
def test_edited_ir_is_lowered_or_refused(sample, random):
    try:
        lowered = lower(mutated(sample.read_text(), random), device="pvc").text
    except LoweringError as error:
        assert "the passes left IR" not in error.message
    else:
        assert lower(lowered).text == lowered


@seeded(max_examples=EXAMPLES // 20)
@given(st.randoms(use_true_random=True))
def test_damaged_bitcode_is_lowered_or_refused_by_name(random):
    data = bytearray((Path(__file__).parent / "front_ends/2025.2.bc").read_bytes())
    for _ in range(random.randint(1, 3)):
        data[random.randrange(4, len(data))] ^= 1 << random.randrange(8)
    done = esimd_lower("-", input=bytes(data), status=None, timeout=120)
    assert done.returncode == 0 or (done.returncode == 1 and b"<stdin>: error: " in done.stderr)
    assert b"Traceback" not in done.stderr and b"internal error" not in done.stderr
