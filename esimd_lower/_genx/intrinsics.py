"""The GenX intrinsics that the lowering calls: operands, overloads and effects, as in intel/vc-intrinsics.

An operand is written `name:type`, or just `name` for `i32`. Besides LLVM's integer types there are:

    any      overloaded: the type becomes a suffix of the intrinsic's name
    mask     overloaded `i1` lanes
    given    whatever the call has, though it is no suffix
    result   the type of the result
    <name>   the type of that other operand
"""

import enum
import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from esimd_lower._genx.devices import Feature
from esimd_lower._ir import PURE, Emitter, Instruction, Value, types
from esimd_lower._ir.names import intrinsic_stem

PREFIX = "llvm.genx."
INVOKE_SIMD = "__builtin_invoke_simd"
SLM_SURFACE = 254
"""The surface index that stands for shared local memory."""
SURFACE_TYPE = "spirv.BufferSurfaceINTEL"
"""The name of the opaque type by which the back end knows a surface among a kernel's parameters."""


class Purity(enum.Enum):
    """What LLVM may assume of a call, as function attributes."""

    PURE = PURE
    READS = ("nounwind", "willreturn", "memory(read)")
    WRITES = ("nounwind", "willreturn")
    MAY_WAIT = ("nounwind",)
    SYNCHRONIZES = ("convergent", "nounwind", "willreturn")


@dataclass(frozen=True)
class GenX:
    stem: str
    result: str
    spelling: str
    purity: Purity
    needs: Feature | None

    @functools.cached_property
    def operands(self) -> dict[str, str]:
        pairs = (item.partition(":") for item in self.spelling.split())
        return {name: type or "i32" for name, _, type in pairs}

    def name(self, result: str, operand_types: Sequence[str]) -> str:
        """The full name: a suffix for each overloaded type, the result's first."""
        pairs = zip([self.result, *self.operands.values()], [result, *operand_types], strict=True)
        suffixes = [types.suffix(actual) for kind, actual in pairs if kind in ("any", "mask")]
        return ".".join([PREFIX + self.stem, *suffixes])

    def arguments(self, call: Instruction) -> dict[str, Value]:
        """A call's arguments by name."""
        return dict(zip(self.operands, call.operands, strict=False))

    def call(self, emit: Emitter, result: str, *operands: Value) -> Value:
        name = self.name(result, [operand.type for operand in operands])
        return emit.call(name, result, *operands, attributes=self.purity.value)


def _each(
    stems: str, result: str, operands: str, purity: Purity = Purity.PURE, needs: Feature | None = None
) -> Iterator[GenX]:
    return (GenX(stem, result, operands, purity, needs) for stem in stems.split())


def signed_variants(name: str) -> str:
    """The four spellings that say whether the result and the source are signed."""
    return " ".join(signs + name for signs in ("uu", "us", "su", "ss"))


def _atomics(family: str, operations: str, operands: str, needs: Feature | None = None) -> Iterator[GenX]:
    stems = " ".join(f"{family}.atomic.{operation}" for operation in operations.split())
    return _each(stems, "any", f"mask:mask {operands} old:result", Purity.MAY_WAIT, needs)


READS, WRITES, MAY_WAIT = Purity.READS, Purity.WRITES, Purity.MAY_WAIT
LSC, BLOCK_2D, DPAS, MICROSCALING = Feature.LSC, Feature.BLOCK_2D, Feature.DPAS, Feature.MICROSCALING

_REGION = "vstride width stride offset:any parent_width"
_SCALED = "scale:i16 surface base offsets:any"
_SVM_CHANNELS = "mask:mask channels scale:i16 base:i64 address:any"
_LSC = "mask:mask opcode:i8 l1:i8 l2:i8 scale:i16 immediate size:i8 count:i8 order:i8 channels:i8 address:any"
_BLOCK_2D = (
    "mask:mask l1:i8 l2:i8 size:i8 order:i8 blocks:i8 width:i16 height:i16 vnni:i8 "
    "address:any surface_width surface_height pitch x y"
)
_DESCRIPTOR_2D = "mask:i1 cache:any blocks:i8 width:i16 height:i16 descriptor:given x y"
_MEDIA = "modifier surface plane block_width x y"
_SEND = "modifier:i8 exec_size:i8 mask:mask"
_SEND_TARGET = "sfid:i8 extended_descriptor descriptor"
_BINARY_ATOMICS = "add sub min max xchg and or xor imin imax fmin fmax"

# fmt: off
_IN_REGISTERS = (
    # Regions: the offset is in bytes, the strides in elements.
    *_each("rdregioni rdregionf", "any", f"vector:any {_REGION}"),
    *_each("wrregioni wrregionf", "any", f"vector:result values:any {_REGION} mask:mask"),
    *_each("any all", "i1", "mask:mask"),
    *_each("vload", "any", "pointer:any", WRITES),
    *_each("vstore", "void", "values:any pointer:any", WRITES),
    *_each("address.convert", "any", "a:any"),

    # Arithmetic
    *_each("absi absf sat rndd rndu rnde rndz frc lzd bfrev fbl sfbh ufbh", "any", "a:result"),
    *_each("inv log exp sqrt rsqrt sin cos ieee.sqrt", "any", "a:result"),
    *_each(f"fptoui.sat fptosi.sat {signed_variants('trunc.sat')} cbit bf.cvt", "any", "a:any"),
    *_each("tf32.cvt", "any", "a:any", needs=Feature.TF32),
    *_each("pow dp4 ieee.div", "any", "a:result b:result"),
    *_each("fmax umax smax fmin umin smin rol ror umulh smulh", "any", "a:any b:a"),
    *_each(f"{signed_variants('shl')} {signed_variants('shl.sat')}", "any", "a:any b:a"),
    *_each("ssmul uumul", "any", "a:any b:a"),
    *_each("constanti", "any", "a:result"),
    *_each("srnd", "any", "a:any b:any", needs=Feature.STOCHASTIC_ROUNDING),
    *_each("qf.cvt hf8.cvt", "any", "a:any", needs=Feature.FP8),
    *_each("biased.rounding.bf8", "any", "a:any b:result", needs=Feature.FP8),
    *_each("biased.rounding.hf8", "any", "a:any b:result", needs=MICROSCALING),
    *_each("4bit.downconvert", "any", "a:result b:result bias:result conversion:i8 packing:i8 rounding:i8",
           needs=MICROSCALING),
    *_each("packed.4bit.upconvert.lut", "any", "table:given a:any", needs=MICROSCALING),
    *_each("sbfe", "any", "a:result b:result c:result"),
    *_each("bfi", "any", "a:result b:result c:result d:result"),
    *_each("bfn", "any", "a:any b:a c:a function:i8"),
    *_each(f"{signed_variants('dp4a')} {signed_variants('dp4a.sat')}", "any", "a:any b:any c:any"),
    *_each("dpas2", "any", "c:any b:any a:any b_precision a_precision depth repeat result_signed c_signed",
           needs=DPAS),
    *_each("dpas.nosrc0", "any", "b:any a:any info", needs=DPAS),
    *_each("bdpas", "any", "c:any b:any a:any b_scales:any a_scales:any b_precision a_precision depth repeat",
           needs=MICROSCALING),
    *_each("dpasw", "any", "c:result b:any a:any info", needs=Feature.DPASW),
    *_each("dpasw.nosrc0", "any", "b:any a:any info", needs=Feature.DPASW),

    # Threads
    *_each("lane.id", "i32", ""),
    *_each("barrier", "void", "", Purity.SYNCHRONIZES),
    *_each("sbarrier", "void", "signal:i8", Purity.SYNCHRONIZES),
    *_each("nbarrier", "void", "mode:i8 id:i8 threads:i8", WRITES, Feature.NAMED_BARRIERS),
    *_each("nbarrier.arrive", "void", "id:i8 role:i8 producers:i8 consumers:i8",
           WRITES, Feature.NAMED_BARRIERS),
    *_each("dummy.mov", "void", "a:i16", WRITES),
    *_each("slm.init", "void", "size", WRITES),
)

MESSAGES = (
    *_each("fence", "void", "flags:i8", WRITES),
    *_each("lsc.fence", "void", "mask:mask memory:i8 operation:i8 scope:i8", WRITES, LSC),

    # Surfaces: `oword.ld` and `oword.st` count in 16-byte units, all others in bytes.
    *_each("oword.ld oword.ld.unaligned", "any", "modified surface offset", READS),
    *_each("oword.st", "void", "surface offset values:any", WRITES),
    *_each("gather.scaled", "any", f"mask:mask log2_size {_SCALED} old:result", READS),
    *_each("gather.scaled2", "any", f"log2_size {_SCALED}", READS),
    *_each("gather.masked.scaled2", "any", f"log2_size {_SCALED} mask:mask", READS),
    *_each("scatter.scaled", "void", f"mask:mask log2_size {_SCALED} values:any", WRITES),
    *_each("gather4.scaled", "any", f"mask:mask channels {_SCALED} old:result", READS),
    *_each("gather4.masked.scaled2", "any", f"channels {_SCALED} mask:mask", READS),
    *_each("scatter4.scaled", "void", f"mask:mask channels {_SCALED} values:any", WRITES),
    *_each("media.ld", "any", _MEDIA, READS),
    *_each("media.st", "void", f"{_MEDIA} values:any", WRITES),
    *_atomics("dword", "inc dec", "surface offsets:given"),
    *_atomics("dword", _BINARY_ATOMICS, "surface offsets:any a:result"),
    *_atomics("dword", "fadd fsub", "surface offsets:any a:result", Feature.LEGACY_FLOAT_ADD),
    *_atomics("dword", "cmpxchg", "surface offsets:given a:result b:result"),
    *_atomics("dword", "fcmpwr", "surface offsets:any a:result b:result"),

    # Pointers
    *_each("svm.block.ld svm.block.ld.unaligned", "any", "address:any", READS),
    *_each("svm.block.st", "void", "address:any values:any", WRITES),
    *_each("svm.gather", "any", "mask:mask log2_blocks address:any old:result", READS),
    *_each("svm.scatter", "void", "mask:mask log2_blocks address:any values:any", WRITES),
    *_each("svm.gather4.scaled", "any", f"{_SVM_CHANNELS} old:result", READS),
    *_each("svm.scatter4.scaled", "void", f"{_SVM_CHANNELS} values:any", WRITES),
    *_atomics("svm", "inc dec", "address:any"),
    *_atomics("svm", _BINARY_ATOMICS, "address:any a:result"),
    *_atomics("svm", "cmpxchg fcmpwr", "address:any a:result b:result"),

    # The load/store cache (LSC)
    *_each("lsc.load.slm lsc.load.bti lsc.load.stateless", "any", f"{_LSC} surface", READS, LSC),
    *_each("lsc.load.merge.slm lsc.load.merge.bti lsc.load.merge.stateless",
           "any", f"{_LSC} surface old:result", READS, LSC),
    *_each("lsc.prefetch.bti lsc.prefetch.stateless", "void", f"{_LSC} surface", WRITES, LSC),
    *_each("lsc.store.slm lsc.store.bti lsc.store.stateless",
           "void", f"{_LSC} values:any surface", WRITES, LSC),
    *_each("lsc.xatomic.slm lsc.xatomic.bti lsc.xatomic.stateless",
           "any", f"{_LSC} a:result b:result surface old:result", MAY_WAIT, LSC),
    *_each("lsc.load2d.stateless", "any", _BLOCK_2D, READS, BLOCK_2D),
    *_each("lsc.prefetch2d.stateless", "void", _BLOCK_2D, WRITES, BLOCK_2D),
    *_each("lsc.store2d.stateless", "void", f"{_BLOCK_2D} values:any", WRITES, BLOCK_2D),
    *_each("lsc.load.2d.ugm.desc lsc.load.2d.ugm.desc.transpose lsc.load.2d.ugm.desc.vnni",
           "any", f"{_DESCRIPTOR_2D} values:result", READS, BLOCK_2D),
    *_each("lsc.prefetch.2d.ugm.desc lsc.store.2d.ugm.desc",
           "void", f"{_DESCRIPTOR_2D} values:any", WRITES, BLOCK_2D),

    # Raw sends: `*_registers` count the registers of each payload.
    *_each("raw.send2", "any",
           f"{_SEND} a_registers:i8 result_registers:i8 {_SEND_TARGET} a:any old:result", MAY_WAIT),
    *_each("raw.sends2", "any",
           f"{_SEND} a_registers:i8 b_registers:i8 result_registers:i8 {_SEND_TARGET} a:any b:any old:result",
           MAY_WAIT),
    *_each("raw.send2.noresult", "void", f"{_SEND} a_registers:i8 {_SEND_TARGET} a:any", MAY_WAIT),
    *_each("raw.sends2.noresult", "void",
           f"{_SEND} a_registers:i8 b_registers:i8 {_SEND_TARGET} a:any b:any", MAY_WAIT),
    *_each("raw.send.noresult", "void", "modifier mask:mask extended_descriptor descriptor a:any", MAY_WAIT),
)
# fmt: on

GENX = {intrinsic.stem: intrinsic for intrinsic in (*_IN_REGISTERS, *MESSAGES)}


def identify(name: str) -> GenX | None:
    """The intrinsic that a full name such as `llvm.genx.oword.ld.v4i32` stands for."""
    return GENX.get(intrinsic_stem(name)) if name.startswith(PREFIX) else None
