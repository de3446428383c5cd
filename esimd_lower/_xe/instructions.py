"""Machine instructions, as Intel's disassembler describes them (visa/iga/IGAJSONv2.md in IGC)."""

import json
import tempfile
from dataclasses import dataclass
from typing import Any, NamedTuple

from esimd_lower._errors import LoweringError, require
from esimd_lower._genx.devices import Device
from esimd_lower._tools import process, toolchain
from esimd_lower._xe.zebin import Relocation

_JSON_VERSION = "2.0"
_PLATFORMS = {  # the disassembler's names, by the start of the IP version
    **dict.fromkeys(("12.55.", "12.56.", "12.57.", "12.70.", "12.71.", "12.74."), "12p71"),
    **dict.fromkeys(("12.60.", "12.61."), "12p72"),
    "20.": "2",
    "30.": "3",
}


class Type(NamedTuple):
    name: str
    bits: int
    is_signed: bool = False
    is_float: bool = False

    @property
    def size(self) -> int:
        return self.bits // 8


TYPES = {
    type.name: type
    for type in (
        *(Type(name, 8 << n, True) for n, name in enumerate("bwdq")),
        *(Type(f"u{name}", 8 << n) for n, name in enumerate("bwdq")),
        *(Type(f"{sign}{bits}", bits, sign == "s") for sign in "su" for bits in (2, 4)),
        *(Type(name, 8, True, True) for name in ("bf8", "hf8")),
        *(Type(name, 16, True, True) for name in ("hf", "bf")),
        *(Type(name, 32, True, True) for name in ("f", "tf32")),
        Type("df", 64, True, True),
        # Eight words in the nibbles of an immediate.
        Type("v", 16, True),
        Type("uv", 16),
        # Four floats in its bytes.
        Type("vf", 32, True, True),
    )
}
UD = TYPES["ud"]


@dataclass(slots=True)
class Operand:
    file: str
    """That of its register, such as `r`, `acc` or `null`. Or else `immediate` or `label`."""
    type: Type = UD
    number: int = 0
    """A register's number, an immediate's bits, or a label's address."""
    element: int = 0
    """The subregister, in units of its type. If it is indirect, that of its address in a0."""
    vstride: int | None = 1
    """None where each row has an address of its own."""
    width: int = 1
    stride: int = 0
    is_indirect: bool = False
    offset: int = 0
    """The bytes that are added to an indirect operand's address, or to a message's."""
    registers: int | None = None
    """The length of a send's operand, where the instruction states it."""
    is_negated: bool = False
    is_absolute: bool = False
    relocation: Relocation | None = None
    """Of an immediate that is the address of data."""


@dataclass(slots=True)
class Instruction:
    address: int
    opcode: str
    function: str
    """What follows the dot: the function of `math`, the unit of a send."""
    lanes: int
    first_lane: int
    ignores_mask: bool
    predicate: str | None
    """Empty for a bit for each lane, or a way to combine bits, such as `.any16h`."""
    is_inverted: bool
    condition: str | None
    flag: int
    """The bit, among all flags, at which its flag register starts."""
    saturates: bool
    result: Operand | None
    sources: list[Operand]
    options: list[str]
    following: int = 0
    """The address of the next one."""

    def __str__(self) -> str:
        return f"{self.opcode}.{self.function}" if self.function else self.opcode

    @property
    def is_send(self) -> bool:
        return self.opcode in ("send", "sendc")

    @property
    def is_copy(self) -> bool:
        """Whether it moves bits as they are. A float move of one type does, and so carries integers too."""
        if self.opcode not in ("mov", "movi") or not self.result or self.saturates:
            return False
        source, type = self.sources[0], self.result.type
        is_alike = (
            source.type == type if type.is_float or source.type.is_float else source.type.bits == type.bits
        )
        return is_alike and not (source.is_negated or source.is_absolute)

    @property
    def combined_flags(self) -> int:
        """How many bits its predicate combines into one: 16 for `.any16h`, and all for `.any`."""
        return int(self.predicate[4:-1] or self.lanes) if self.predicate else 1

    @property
    def is_uniform(self) -> bool:
        """Whether its predicate is the same for all lanes."""
        return self.predicate is None or self.combined_flags >= self.lanes

    @property
    def ends_thread(self) -> bool:
        return "EOT" in self.options


def platform_of(device: Device) -> str:
    for start, name in _PLATFORMS.items():
        if device.ip.startswith(start):
            return name
    raise LoweringError(
        f"the machine code of {device.name} cannot be run",
        note="that of dg2, mtl, arl-h, pvc, bmg, lnl, ptl and their relatives can",
    )


def disassembly(code: bytes, device: Device, *flags: str) -> bytes:
    with tempfile.NamedTemporaryFile(prefix="esimd-", suffix=".krn") as file:
        file.write(code)
        file.flush()
        return process.run([*toolchain.disassembler(), "-d", f"-p={platform_of(device)}", *flags, file.name])


def disassemble(code: bytes, device: Device, start: int) -> list[Instruction]:
    """`start` is the address of the first."""
    listing = json.loads(disassembly(code, device, "-Xprint-json", "-Xprint-pc", "-Xprint-hex-floats"))
    version = listing.get("version")
    require(
        version == _JSON_VERSION, f"iga64 writes JSON of version {version}, and {_JSON_VERSION} is needed"
    )
    found = [_instruction(item, start) for item in listing["elems"] if item["kind"] == "I"]
    for item, following in zip(
        found, [*(item.address for item in found[1:]), start + len(code)], strict=False
    ):
        item.following = following
    return found


def _instruction(fields: dict[str, Any], start: int) -> Instruction:
    """The disassembler leaves out fields that are zero."""
    predicate, flag, result = fields.get("pred"), fields.get("freg", {}), fields.get("dst")
    lanes = fields.get("es", 1)
    return Instruction(
        address=start + fields.get("pc", 0),
        opcode=fields["op"],
        function=fields.get("subop") or "",
        lanes=lanes,
        first_lane=fields.get("eo", 0),
        ignores_mask=fields.get("wren", False),
        predicate=predicate and predicate["func"],
        is_inverted=bool(predicate and predicate.get("inv")),
        condition=fields.get("fm", {}).get("cond"),
        flag=32 * flag.get("r", 0) + 16 * flag.get("sr", 0),
        saturates=bool(result and result.get("sat")),
        result=result and _operand(result, lanes, start),
        sources=[_operand(item, lanes, start) for item in fields.get("srcs", ())],
        options=fields.get("opts", []),
    )


def _operand(fields: dict[str, Any], lanes: int, start: int) -> Operand:
    kind, name = fields["kind"], fields.get("type") or "ud"
    type = TYPES.get(name) or Type(name, 0)  # which is refused only if the instruction can be reached
    if kind == "IM":
        return Operand("immediate", type, int(fields["value"], 0))
    if kind == "LB":
        return Operand("label", number=start + int(fields["target"].removeprefix("L").replace("_N", "-")))
    register, region, modifiers = (
        fields.get("reg") or fields["areg"],
        fields.get("rgn"),
        fields.get("mods", ""),
    )
    operand = Operand(
        "r" if kind == "RI" else register["rn"],
        type,
        register.get("r", 0),
        register.get("sr", 0),
        is_indirect=kind == "RI",
        offset=fields.get("aoff", 0),
        registers=fields.get("len", fields.get("alen")),
        is_negated="n" in modifiers,
        is_absolute="a" in modifiers,
    )
    if region and "w" in region:
        operand.vstride, operand.width, operand.stride = region.get("v"), region["w"] or lanes, region["h"]
    elif region:
        operand.vstride = region["h"]
    return operand
