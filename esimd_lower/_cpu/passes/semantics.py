from esimd_lower._checks.instrumentation import instrument
from esimd_lower._checks.instruments import INSTRUMENTS
from esimd_lower._checks.instruments.stores import Stores
from esimd_lower._checks.instruments.traffic import Traffic
from esimd_lower._checks.instruments.wrapping import Wrapping
from esimd_lower._checks.strides import Stride
from esimd_lower._cpu.translation import Translation
from esimd_lower._genx.devices import find_device
from esimd_lower._native.abi import NEED_IR, Check, Mode, Trait
from esimd_lower._semantics import apply, homes


def lower_memory(translation: Translation) -> None:
    """Put the checks that were asked for in front of each access, and carry out the messages."""
    functions = translation.functions()
    admitted: apply.Admitted = {}
    checks, is_binary = translation.options.check, bool(translation.traits & Trait.IS_BINARY)
    if is_binary:
        checks &= ~NEED_IR
    if kinds := [kind for kind, check in INSTRUMENTS.items() if check & checks]:
        if is_binary or translation.traits & Trait.IS_ORDINARY:  # offsets wrap on purpose, or have 64 bits
            kinds.remove(Wrapping)
        kinds += [Stores] * bool(
            translation.options.mode is Mode.COMPARE
            or (is_binary and translation.options.check & Check.UNINIT)
        )
        kinds += [Traffic] * translation.options.profile
        admitted, translation.roots, traits = instrument(
            translation.kernel,
            functions,
            kinds,
            translation.sites,
            find_device(translation.options.device or ""),
            translation.group_variables,
            bool(translation.traits & Trait.IS_ORDINARY),
        )
        translation.traits |= traits
        _skip_race_shortcuts(translation)
    for function in functions:
        apply.lower_memory(function, admitted, not translation.traits & Trait.IS_ORDINARY)


def _skip_race_shortcuts(translation: Translation) -> None:
    skipped = translation.options.skipped
    if "read-only-memory" in skipped:
        translation.roots = [root._replace(is_written=True) for root in translation.roots]
    if "divided-memory" in skipped:
        translation.roots = [root._replace(stride=Stride()) for root in translation.roots]
    if "settled-reads" in skipped:
        translation.traits &= ~Trait.SETTLES_READS
    if "plain-blocks" in skipped:
        translation.traits &= ~Trait.NOTES_BLOCKS


def keep_vectors_in_memory(translation: Translation) -> None:
    """A speed-up: a vector that is indexed by a variable, or long and used in parts, stays in memory."""
    for function in translation.functions():
        homes.give_homes(function)


def lower_regions(translation: Translation) -> None:
    """Turn the remaining regions into shuffles, or into accesses to a copy of their vector."""
    for function in translation.functions():
        apply.lower_regions(function)


def lower_arithmetic(translation: Translation) -> None:
    """Replace the intrinsics and built-in functions that only compute."""
    for function in translation.functions():
        apply.lower_arithmetic(function)
    translation.traits |= Trait.PRINTS * ("printf" in translation.listing.functions)
