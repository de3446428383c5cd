"""Every row of the intrinsic table, with Intel's lowering as the judge of those that it still knows."""

import re

import pytest

from esimd_lower import LoweringError, lower
from esimd_lower._genx.intrinsics import GENX
from esimd_lower._ir import Module
from esimd_lower._ir.downgrade import llvm21_text
from esimd_lower._tools import spirv, toolchain
from esimd_lower.passes.rules import REFUSED, RESERVATIONS, RULES_OF_2025, older
from esimd_lower.passes.rules.memory import ATOMIC_OPERATIONS
from lowering.snippets import HEADER, kernel, mangle
from support.building import run

INTS, FLOATS, MASK = "<16 x i32>", "<16 x float>", "<16 x i16>"
# Neither a helper nor an inline function leaves a declaration in the IR.
NOT_INTRINSICS = {"abs_common_internal", "dbg_print", "void_t", "get_surface_index"}
ARGUMENT_TYPES = {"mask": MASK, "address": "<16 x i64>", "offsets": INTS, "cache": "<2 x i8>"}
SPECIAL_TYPES = {
    "any|all": {"": "i16"},
    "pack_mask": {"": "i32"},
    "unpack_mask": {"": MASK, "bits": "i32"},
    "..region": {"offset": "i16"},
    "..indirect": {"offset": MASK},
    "vload|vstore": {"pointer": "ptr addrspace(4)"},
    "svm_block_(ld|st)": {"address": "ptr addrspace(4)"},
    "slm_block_(ld|st)": {"offset": "i32"},
    "slm_(gather_ld|scatter_st)": {"offset": INTS},
    "lsc_.*2d_stateless": {"address": "i64"},
    "lsc_.*_descriptor.*": {"mask": "i16", "descriptor": INTS},
    "wait": {"a": "i16"},
    "fmadd": dict.fromkeys(("", "a", "b", "c"), FLOATS),
}
RESULTLESS = re.compile(r"vstore|.*_st")


def sample(rule, stem=None, lanes=INTS):
    """A symbol, result type and argument types for a rule. No two template arguments are alike."""
    target = GENX.get(stem or next(iter(rule.stems), ""))
    special = {
        k: v
        for pattern, types in SPECIAL_TYPES.items()
        if re.fullmatch(pattern, rule.name)
        for k, v in types.items()
    }
    if rule in older.RULES:
        special = {"accessor": "ptr addrspace(1)", "pair": "ptr addrspace(4)", "_": "i16"}
        special |= {"address": "i64"} if "block" in rule.name else {}
        special |= {"": "i32"} if "accessor" in rule.args else {"": "void"} if "pair" in rule.args else {}
        special |= {"": "<4 x i32>"} if rule.name == "timestamp" else {}

    def type_of(name):
        kind = target.operands.get(name, "any") if target else "any"
        return (
            special.get(name) or ARGUMENT_TYPES.get(name) or (kind if re.fullmatch(r"i\d+", kind) else lanes)
        )

    operation = next(
        (n for n, name in ATOMIC_OPERATIONS.items() if (stem or "").endswith(f".atomic.{name}")), 1
    )
    values = {"M": 16, "width": 8, "alignment": 32, "operation": operation}

    def literal(index, name):
        letter = {"i8": "h", "i16": "s"}.get(target and target.operands.get(name), "i")
        return "i" if name[0].isupper() and name != "M" else f"L{letter}{values.get(name, 20 + index)}E"

    template = [literal(index, name) for index, name in enumerate(rule.template.split())]
    if rule.name[2:5] == "shl" and stem.startswith("su"):
        template = ["i", "j"]
    if "pack_mask" in rule.name:
        template = [16]
    result = target.result if target else "void" if RESULTLESS.fullmatch(rule.name) else "any"
    result = special.get("", lanes if result == "any" else result)
    return (
        mangle(rule.name, *template, "f" if lanes == FLOATS else "i"),
        result,
        list(map(type_of, rule.args.split())),
    )


def caller(name, symbol, result, types):
    """Pointers arrive as numbers, or Intel's lowering would change the function to take their vector."""
    parameters = [
        f"{'i64' if type.startswith('ptr') else type} %a{index}" for index, type in enumerate(types)
    ]
    lines = [
        f"%p{index} = inttoptr i64 %a{index} to {type}" for index, type in enumerate(types) if "ptr" in type
    ]
    arguments = (f"{type} %{'p' if 'ptr' in type else 'a'}{index}" for index, type in enumerate(types))
    call = f"call spir_func {result} @{symbol}({', '.join(arguments)})"
    lines += [call, "ret void"] if result == "void" else [f"%r = {call}", f"ret {result} %r"]
    head = f'define spir_func {result} @{name}({", ".join(parameters)}) "sycl-module-id"="a.cpp"'
    declaration = f"declare spir_func {result} @{symbol}({', '.join(types)})"
    return "\n".join([declaration, f"{head} !sycl_explicit_simd !{{}} {{", *lines, "}\n"])


def cases(rules):
    for rule in rules:
        for stem in rule.stems or [None]:
            lanes = FLOATS if stem in ("rdregionf", "wrregionf", "absf", "sat") else INTS
            if (rule.name, stem) != ("slm_block_read", "oword.ld.unaligned"):  # see the sample of 2020
                yield f"{rule.name}.{stem or 'plain'}", (stem, sample(rule, stem, lanes))


CURRENT = dict(cases(RULES_OF_2025))
OLDER = dict(cases(older.RULES))


def data_flow(function):
    """The returned value or the last effect, as one expression over the parameters."""
    definitions = function.definitions()

    def spell(step):
        operands = [spell(definitions[o.text]) if o.text in definitions else str(o) for o in step.operands]
        alignment = re.findall(r"align \d+", step.text)
        return f"{step.callee or step.opcode}{alignment or ''}({', '.join(operands)})".replace(
            "poison", "undef"
        )

    *effects, last = function.instructions()
    return spell(last if last.operands else effects[-1])


@pytest.fixture(scope="module")
def both_lowerings(tmp_path_factory):
    folder = tmp_path_factory.mktemp("intrinsics")
    text = HEADER + "".join(caller(name, *signature) for name, (_, signature) in CURRENT.items())
    (folder / "in.bc").write_bytes(spirv.assemble(llvm21_text(Module.parse(text))))
    tool = toolchain.dpcpp_tool("sycl-post-link")
    run(
        tool,
        "-O2",
        "-lower-esimd",
        "-split-esimd",
        "-properties",
        "-o",
        folder / "out.table",
        folder / "in.bc",
    )
    theirs = Module.parse((folder / "out_esimd_0.bc").read_bytes())
    theirs.run("instruction_combine")  # so that both have the same LLVM's canonical form
    return Module.parse(lower(text).text).listing, theirs.listing


@pytest.mark.parametrize("name", CURRENT)
def test_same_call_as_intels_lowering(both_lowerings, name):
    ours, theirs = (data_flow(listing.functions[name]) for listing in both_lowerings)
    stem = CURRENT[name][0] or ""  # Intel's takes the sign of a shift from the name, and ours from the type.
    assert ours == re.sub(r"(?<=genx\.)s.shl", stem[:5], theirs)


@pytest.mark.parametrize("name", ["sushl", "ssshl", "sushl_sat", "ssshl_sat"])
@pytest.mark.parametrize(("source", "stem"), [("i", "ssshl"), ("j", "sushl")])
def test_a_shift_takes_its_sign_from_its_source(name, source, stem):
    text = lower(HEADER + caller("f", mangle(name, "i", source, 16), INTS, [INTS, INTS])).text
    assert f"@llvm.genx.{stem}{name[5:].replace('_', '.')}.v16i32" in text


@pytest.mark.parametrize("name", OLDER)
def test_older_name_reaches_its_genx_intrinsic_with_every_argument(name):
    stem, (symbol, result, types) = OLDER[name]
    listing = Module.parse(lower(HEADER + caller("f", symbol, result, types)).text).listing
    body = listing.functions["f"].body_text
    assert "__esimd_" not in body
    assert stem is None or f"@llvm.genx.{stem}" in body
    unused = [f"%a{index}" for index in range(len(types)) if f"%a{index}" not in body]
    assert unused == {"surf_read": ["%a0"], "surf_write": ["%a1"]}.get(name.partition(".")[0], [])


def test_every_intrinsic_in_the_headers_is_lowered_or_refused():
    headers = (toolchain.dpcpp_root() / "include/sycl").rglob("*.h*")
    text = "".join(header.read_text(errors="replace") for header in headers)
    declared = set(re.findall(r"\b__esimd_(\w+)", text)) - NOT_INTRINSICS
    # One macro pastes together the names of the math unit's functions.
    declared |= set(re.findall(r"^__ESIMD_UNARY_EXT_MATH_INTRIN\((\w+)\)", text, re.MULTILINE))
    assert len(declared) > 130
    assert declared - {rule.name for rule in RULES_OF_2025} - {*RESERVATIONS, *REFUSED} == set()


@pytest.mark.parametrize("name", REFUSED)
def test_a_refusal_gives_its_reason(name):
    with pytest.raises(LoweringError, match=f"__esimd_{name}: not supported: .*no API uses it"):
        lower(HEADER + caller("f", mangle(name, "i"), "i32", ["i32"]))


def test_a_negative_template_argument_keeps_its_value():
    symbol = mangle("lsc_load_slm", "i", 0, 0, 1, -14, 3, 1, 1, 16)
    assert "i16 1, i32 -14, i8 3" in lower(HEADER + caller("f", symbol, INTS, [MASK, INTS])).text


@pytest.mark.parametrize(
    ("source", "spelled", "cast"),
    [("<16 x half>", "DF16_", "fpext"), (INTS, "j", "uitofp"), (INTS, "i", "sitofp")],
)
def test_saturating_another_type_converts_first(source, spelled, cast):
    text = lower(HEADER + caller("f", mangle("sat", "f", spelled, 16), FLOATS, [source])).text
    assert re.search(
        rf"(%\S+) = {cast} {source} %a0 to {FLOATS}\n.*llvm.genx.sat.v16f32\({FLOATS} \1\)", text
    )


@pytest.mark.parametrize(
    ("symbol", "result", "types", "problem"),
    [
        (mangle("bfrev", "s", "i", 16), MASK, [INTS], "'a' is <16 x i32>, where <16 x i16> is needed"),
        (
            mangle("rdregion", "f", 16, 8, 0, 3, 1, 0),
            "<8 x float>",
            [FLOATS, "i16"],
            "width 3 does not divide",
        ),
        (
            mangle("rdregion", "f", 16, 8),
            "<8 x float>",
            [FLOATS, "i16"],
            "lacks the template argument 'width'",
        ),
        (
            mangle("oword_ld", "f", 16, "j", "j"),
            FLOATS,
            ["i32", "i32"],
            "'modified' is unsigned int, not a number",
        ),
        (mangle("barrier"), "void", ["i32"], r"it has 1 arguments, not \(\)"),
        (mangle("any", "t", 16), "i16", [FLOATS], "where an integer mask is needed"),
        (mangle("svm_atomic1", 19, "f"), FLOATS, ["<16 x i64>", FLOATS, MASK], "no svm atomic 'fadd'"),
        (mangle("svm_block_ld", "f", 16, 3), FLOATS, ["ptr"], "alignment 3 is not a power of two"),
    ],
)
def test_a_malformed_call_is_refused(symbol, result, types, problem):
    with pytest.raises(LoweringError, match=problem):
        lower(HEADER + caller("f", symbol, result, types))


def test_an_unused_unknown_declaration_does_no_harm():
    assert "__esimd_" not in lower(kernel(rest=f"declare void @{mangle('teleport')}()")).text
