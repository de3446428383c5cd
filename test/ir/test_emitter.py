"""The emitter checks types as it goes, and a listing cannot be used once LLVM has outdated it."""

import ast
import re

import pytest

from esimd_lower._ir import Emitter, Module, TypeMismatchError, types
from esimd_lower._ir.expiry import StaleListingError
from esimd_lower._ir.values import BINARY, CASTS, i32, i64
from support.building import ROOT

SAMPLE = """
define i32 @sample(i32 %n, <4 x float> %v, ptr %p) {
  %twice = add i32 %n, %n
  ret i32 %twice
}"""


@pytest.fixture
def module():
    return Module.parse(SAMPLE)


@pytest.mark.parametrize(
    "misuse",
    [
        lambda emit, n, v, p: emit.add(n, i64(1)),
        lambda emit, n, v, p: emit.add(v, v),
        lambda emit, n, v, p: emit.fadd(n, n),
        lambda emit, n, v, p: emit.select(n, n, n),
        lambda emit, n, v, p: emit.bitcast(v, types.I64),
        lambda emit, n, v, p: emit.insert(v, n, 0),
        lambda emit, n, v, p: emit.load(types.I32, n),
        lambda emit, n, v, p: emit.offset(p, v),
        lambda emit, n, v, p: emit.call("sample", types.I32, n),
    ],
)
def test_operands_that_do_not_fit_are_refused_at_once(module, misuse):
    function = module.listing.functions["sample"]
    with pytest.raises(TypeMismatchError):
        misuse(Emitter.at_start(function), *(item.value for item in function.parameters))


def test_a_result_cannot_be_replaced_by_another_type(module):
    with pytest.raises(TypeMismatchError):
        module.listing.functions["sample"].instructions()[0].replace_with(i64(0))


def test_a_helper_is_built_once_for_arguments_that_differ_only_in_value(module):
    built = []

    def scaled(emit, value, factor):
        built.append(factor)
        return emit.mul(value, factor)

    add = module.listing.functions["sample"].instructions()[0]
    emit = Emitter(before=add)
    add.replace_with(
        emit.call_helper(scaled, emit.call_helper(scaled, emit.call_helper(scaled, i32(2), 3), 3), 5)
    )
    module.run("always_inliner", "instruction_combine")
    assert built == [3, 5] and "ret i32 90" in str(module)


@pytest.mark.parametrize(
    "edit",
    [
        lambda listing, function, instruction: instruction.erase(),
        lambda listing, function, instruction: Emitter(before=instruction),
        lambda listing, function, instruction: function.set_attribute("late"),
        lambda listing, function, instruction: listing.declare("late", types.VOID, [], []),
    ],
)
def test_an_edit_through_a_stale_listing_raises(module, edit):
    listing = module.listing
    function = listing.functions["sample"]
    instruction = function.instructions()[0]
    module.run("sroa")
    with pytest.raises(StaleListingError):
        edit(listing, function, instruction)


_OPCODES = "|".join(
    BINARY | CASTS | {"load", "store", "alloca", "getelementptr", "phi", "select", "icmp", "br", "ret"}
)
_SPELLED = re.compile(
    rf"\{{\}} = |(^|\s)({_OPCODES}) (\{{\}}(,| to )|i\d+ |ptr |label |void)|^(define|declare) "
)


def spelled_instructions(source):
    """Strings that look like instructions. What an f-string fills in counts as `{}`."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.JoinedStr | ast.Constant):
            parts = getattr(node, "values", [node])
            text = "".join(str(part.value) if isinstance(part, ast.Constant) else "{}" for part in parts)
            yield from [text] * bool(_SPELLED.search(text))
        elif isinstance(node, ast.Attribute) and node.attr in ("spelled", "set_text", "add_function"):
            yield node.attr


def test_no_instruction_is_spelled_outside_the_ir_package():
    assert len(list(spelled_instructions('f"{a} = add {b}, 1"; "ret void"; x.set_text(y); "load it"'))) == 3
    package = ROOT / "esimd_lower"
    files = (
        path for path in package.rglob("*.py") if path.relative_to(package).parts[0] not in ("_ir", "_native")
    )
    assert {
        str(path): found for path in files if (found := list(spelled_instructions(path.read_text())))
    } == {}
