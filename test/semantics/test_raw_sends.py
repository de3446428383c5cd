"""The back end encodes a named message. A raw send with that encoding must decode to the same operation."""

import functools
import re

import pytest

from esimd_lower import lower
from esimd_lower._errors import LoweringError
from esimd_lower._genx.decode import decode
from esimd_lower._genx.devices import DEVICES
from esimd_lower._genx.intrinsics import GENX
from esimd_lower._genx.operations import MemoryOp
from esimd_lower._genx.sends.lsc import recognise
from esimd_lower._genx.sends.restating import STEMS, restate
from esimd_lower._genx.sends.send import Descriptor
from esimd_lower._ir import Emitter, Module, Value, types
from esimd_lower._ir.values import constant
from lowering.snippets import kernel
from support.backend import compile_spirv

UNITS = {"gtwy": 3, "dc0": 0xA, "dc1": 0xC, "slm": 0xE, "ugm": 0xF}
SEND = re.compile(
    r"send\.(?P<unit>\w+) \((?P<lanes>\d+)\|\w+\) +\S+ +\S+ +\S+ +(?P<extended>\S+) +(?P<descriptor>0x\w+)"
    r".*wr:(?P<a>\d+)h?\+(?P<b>\w+), rd:(?P<result>\d+)"
)


def lsc(stem, lanes, size, count=1, slot="i32", **fixed):
    elements = {5: 8, 6: 16, 7: 32, 8: 64}.get(count, count) * lanes
    address = f"<{lanes} x {'i64' if 'stateless' in stem else 'i32'}>"
    settings = {"scale": 1, "size": size, "count": count, "order": 2 if lanes == 1 else 1, "address": address}
    opcode = {"opcode": 4 * ("store" in stem), "surface": 5 * ("bti" in stem)}
    return f"lsc.{stem}", lanes, f"<{elements} x {slot}>", settings | opcode | fixed


def atomic(memory, size, opcode):
    """The back end wants the operands that an operation lacks to be undefined."""
    unused = "ab"[{0x8: 0, 0x9: 0, 0xA: 0, 0x12: 2, 0x17: 2}.get(opcode, 1) :]
    return lsc(
        f"xatomic.{memory}", 16, size, opcode=opcode, **dict.fromkeys(unused, Value("<16 x i32>", "undef"))
    )


def block_2d(action, size, width, height, **fixed):
    settings = {"size": size, "order": 1, "blocks": 1, "width": width, "height": height, "address": "i64"}
    return f"lsc.{action}2d.stateless", 1, f"<{width * height} x i{4 << size}>", settings | fixed


def legacy(stem, lanes, dwords, **fixed):
    address = "i64" if "block" in stem else f"<{lanes} x i64>"
    places = {"address": address, "offsets": f"<{lanes} x i32>", "offset": "i32", "surface": 5}
    return stem, lanes, f"<{dwords} x i32>", places | fixed


LSC = [
    *(
        lsc(f"{action}.{memory}", 16, 3)
        for action in ("load", "store")
        for memory in ("stateless", "slm", "bti")
    ),
    *(lsc("load.stateless", 16, size) for size in (5, 6)),
    *(lsc("store.slm", 16, 3, count) for count in (2, 3, 4)),
    *(lsc("load.stateless", 1, 3, count) for count in (5, 6, 7, 8)),
    *(atomic("stateless", 3, opcode) for opcode in range(0x8, 0x1B)),
    lsc("load.stateless", 16, 4, 2, "i64"),
    *(lsc(f"{action}.stateless", 8, 4, 2, "i64") for action in ("load", "store")),
    lsc("store.stateless", 1, 4, 5, "i64"),
    lsc("prefetch.stateless", 16, 3, l1=2, l2=2),
    atomic("slm", 6, 0xC),
]
BLOCKS = [
    block_2d("load", 3, 16, 8),
    block_2d("load", 3, 8, 16, order=2),
    block_2d("load", 2, 16, 32, vnni=1),
    block_2d("store", 1, 64, 4),
    block_2d("prefetch", 4, 8, 4, l1=2, l2=2),
]
ATOMICS = ("add", "sub", "inc", "dec", "min", "max", "imin", "imax", "xchg", "and", "or", "xor", "cmpxchg")
LEGACY = [
    *(
        legacy(stem, 1, dwords)
        for stem in ("oword.ld", "oword.ld.unaligned", "oword.st")
        for dwords in (4, 32)
    ),
    *(legacy(stem, 1, 16) for stem in ("svm.block.ld", "svm.block.ld.unaligned", "svm.block.st")),
    *(
        legacy(f"{stem}.scaled", 16, 16, log2_size=size)
        for stem in ("gather", "scatter")
        for size in (0, 1, 2)
    ),
    *(legacy(f"{stem}4.scaled", 16, 32, channels=5) for stem in ("gather", "scatter")),
    *(legacy(f"svm.{stem}4.scaled", 8, 8, channels=8) for stem in ("gather", "scatter")),
    *(legacy(f"{family}.atomic.{name}", 8, 8) for family in ("svm", "dword") for name in ATOMICS),
]
MESSAGES = {"tgllp": LEGACY, "dg2": LSC, "pvc": LSC + BLOCKS, "bmg": LSC + BLOCKS}


def calling(stem, result, operands, name="Sample"):
    """A kernel with one call. An operand is a constant, or the type of a value that no compiler can know."""
    module = Module.parse(kernel("i64 %unknown", name=name, flags="i1 false"))
    function = module.listing.functions[name]
    emit, values = Emitter.at_start(function), []
    for role, kind in GENX[stem].operands.items():
        given = operands.get(role, 0)
        if isinstance(given, Value):
            values.append(given)
        elif isinstance(given, int):
            values.append(constant(kind if kind in types.NUMBERS else types.I32, given))
        elif role == "mask":
            values.append(constant(given, 1))
        else:
            lane = emit.resize(function.parameters[0].value, types.element_bits(given))
            values.append(emit.splat(lane, types.lanes(given)) if types.is_vector(given) else lane)
    value = GENX[stem].call(emit, types.VOID if GENX[stem].result == "void" else result, *values)
    call = emit.emitted[-1]
    if call.result:
        GENX["dummy.mov"].call(emit, types.VOID, emit.lane(emit.view(value, types.I16), 0))
    return module, call


def named(message, name="Sample"):
    stem, lanes, data, operands = message
    vectors = dict.fromkeys(("a", "b", "old", "values"), data)
    return calling(stem, data, {"mask": f"<{lanes} x i1>", **vectors, **operands}, name)


@functools.cache
def encodings(device):
    """Each kernel's last send, but for fences and the one that ends the thread."""
    module, *others = (named(message, f"k{n}")[0] for n, message in enumerate(MESSAGES[device]))
    for other in others:
        module.link(other)
    kernels = compile_spirv(lower(str(module)).spirv(), device)
    lines = (kernels[f"k{n}"].assembly.splitlines() for n in range(len(kernels)))
    return [
        SEND.search([line for line in own if " send." in line and not re.search("EOT|fence", line)][-1])
        for own in lines
    ]


def restated(device, unit, lanes, extended, descriptor, a, b, result, sizes=()):
    register = DEVICES[device].register_bytes if device else 32

    def registers(count):
        return f"<{max(count, 1) * register // 4} x i32>"

    operands = {"exec_size": lanes.bit_length() - 1, "mask": f"<{lanes} x i1>", "sfid": unit}
    operands |= {"extended_descriptor": extended, "descriptor": descriptor}
    operands |= {"a": registers(a), "b": registers(b), "old": registers(result)} | dict(sizes)
    operands |= {"a_registers": a, "b_registers": b, "result_registers": result}
    stem = f"raw.send{'s' * bool(b)}2{'.noresult' * (not result)}"
    _, call = calling(stem, registers(result), operands)
    emit = Emitter(before=call)
    restate(emit, call, DEVICES.get(device), {})
    return [op for item in emit.emitted if item.stem not in STEMS for op in decode(item)]


def essence(operations):
    return [
        (
            *(op.effect, op.space, op.surface and op.surface.integer, op.atomic, op.scale, op.displacement),
            *((op.element_bytes, op.block.is_transposed, op.block.is_vnni) if op.block else ()),
            *(() if op.block else (op.place.lanes, op.lane_bytes)),
            op.lane_bytes >= 16 and op.needed_alignment == 16,
        )
        for op in operations
        if isinstance(op, MemoryOp)
    ]


@pytest.mark.parametrize(
    ("device", "number"),
    [
        pytest.param(device, number, id=f"{device}-{message[0]}-{number}")
        for device, messages in MESSAGES.items()
        for number, message in enumerate(messages)
    ],
)
def test_decodes_to_what_the_back_end_encoded(device, number):
    send = encodings(device)[number]
    fields = [int(send[name], 0) for name in ("lanes", "extended", "descriptor", "a", "b", "result")]
    if send["unit"] == "ugm":  # The back end may add lanes that are off.
        fields[0] = MESSAGES[device][number][1]
    found = restated(device, UNITS[send["unit"]], *fields)
    assert essence(found) == essence(decode(named(MESSAGES[device][number])[1])) != [], send[0]


@pytest.mark.parametrize(
    ("device", "number"),
    [(device, n) for device in ("dg2", "pvc", "bmg") for n, message in enumerate(LSC) if "i64" in message[2]],
)
def test_rows_take_the_registers_that_the_back_end_gives_them(device, number):
    send, register = encodings(device)[number], DEVICES[device].register_bytes
    descriptor, a, b, result = (int(send[name], 0) for name in ("descriptor", "a", "b", "result"))
    lanes = LSC[number][1]
    plan = recognise(Descriptor(UNITS[send["unit"]], descriptor, lanes, register))
    assert plan.addresses + plan.address_padding == a
    assert (plan.returned or plan.sent - plan.addresses) + plan.data_padding == (result or b)


@pytest.mark.parametrize(("device", "lanes", "second"), [("pvc", 8, 16), ("dg2", 4, 8), ("pvc", 16, 16)])
def test_where_the_second_row_of_qwords_starts(device, lanes, second):
    descriptor = Descriptor(0xF, 0, lanes, DEVICES[device].register_bytes)
    assert descriptor.rows(2, lanes, 8) == [*range(lanes), *range(second, second + lanes)]


def test_without_a_device_the_size_of_a_register_is_not_guessed():
    one_row, two_rows, longer = 0x04200580, 0x04201580, {"a": "<24 x i32>"}
    assert restated(None, 0xF, 8, 0, two_rows, 2, 0, 2)
    assert restated(None, 0xF, 8, 0, one_row, 2, 0, 2, longer)
    assert restated("dg2", 0xF, 8, 0, two_rows, 2, 0, 2, longer)
    with pytest.raises(LoweringError, match="pass --device"):
        restated(None, 0xF, 8, 0, two_rows, 2, 0, 2, longer)


@pytest.mark.parametrize(("device", "added"), [("dg2", 0), ("pvc", 0), ("bmg", -64), ("ptl", -64)])
def test_the_extended_descriptor_holds_an_offset_from_xe2_on(device, added):
    (load,) = restated(device, 0xF, 1, 0xFFFC0000, 0x02108580, 1, 0, 1)
    assert load.displacement == added


@pytest.mark.parametrize(
    ("unit", "descriptor", "problem"),
    [
        (0x2, 0x02100000, "unit 0x2 is none that holds memory or barriers"),
        (0xF, 0x0410059E, "operation 0x1e is unknown"),
        (0xF, 0x24100580, "by the driver's own tables"),
        (0xF, 0x04101580, "needs to send 2 and get back 2 registers"),
        (0xE, 0x04100580, "its address size does not suit its memory"),
        (0xA, 0x022843FF, "32-bit addresses"),
        (0xC, 0x0414A9FF, "atomic operation 0x9 is unknown"),
        (0xC, 0x040D48FF, "only a read of owords can be unaligned"),
        (0x3, 0x02000000, "only the barrier's signal"),
    ],
)
def test_what_is_not_known_is_not_run_as_something_else(unit, descriptor, problem):
    with pytest.raises(LoweringError, match=problem):
        restated("pvc", unit, 16, 0, descriptor, 2, 0, descriptor >> 20 & 31)
