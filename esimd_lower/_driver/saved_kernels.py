"""`--esimd-kernels=DIR`: saving each lowered kernel, and linking the hand-edited ones in their place."""

from pathlib import Path

from esimd_lower._driver import diagnostics
from esimd_lower._driver.images import Image, lower_edited
from esimd_lower._driver.lowered import Lowered
from esimd_lower._driver.properties import MISCELLANEOUS
from esimd_lower._driver.saved import EditedKernel, Kernel, update_folder
from esimd_lower._driver.saved.kernel_file import file_name
from esimd_lower._driver.settings import Settings
from esimd_lower._errors import LoweringError
from esimd_lower.passes.options import Options

_START_AGAIN = "move the file away and build again, then repeat the edit in the new file"


def exchange(images: list[Image], folder: Path, options: Options, settings: Settings) -> list[Image]:
    """Save the images, which hold at most one kernel each, and return those to link."""
    # -fsycl-add-default-spec-consts-image makes a second image of the same kernel.
    twins = [im for im in images if "specConstsReplacedWithDefault" in im.properties.names(MISCELLANEOUS)]
    others = [image for image in images if image not in twins]
    return [
        *_exchange(others, folder, options, settings),
        *_exchange(twins, folder / "default-constants", options, settings),
    ]


def _exchange(images: list[Image], folder: Path, options: Options, settings: Settings) -> list[Image]:
    kernels = [
        Kernel(symbol, name, image.lowered.text)
        for image in images
        for symbol, name in image.lowered.names.items()
    ]
    # Not `complete`: several links may share a folder.
    edits = {edit.symbol: edit for edit in update_folder(folder, kernels, complete=False)} if kernels else {}
    _require_edits_in_pairs(kernels, edits, folder)
    linked = []
    for image in images:
        edit = next((edits[symbol] for symbol in image.lowered.names if symbol in edits), None)
        lowered = _take_edit(edit, image.lowered, options, settings) if edit else image.lowered
        linked.append(image._replace(lowered=lowered))
    return linked


def _require_edits_in_pairs(kernels: list[Kernel], edits: dict[str, EditedKernel], folder: Path) -> None:
    """A `parallel_for` over a plain range is two kernels, between which the runtime picks by the range."""
    if not edits:
        return
    from esimd_lower._ir.names import rounded_kernel  # which loads LLVM

    by_name = {kernel.name: kernel for kernel in kernels}
    for twin in kernels:
        plain = by_name.get(rounded_kernel(twin.symbol) or "")
        if plain and (plain.symbol in edits) != (twin.symbol in edits):
            edited, other = (plain, twin) if plain.symbol in edits else (twin, plain)
            raise LoweringError(
                f"for some ranges the runtime launches '{other.name}' instead, which is not edited",
                file=str(edits[edited.symbol].path),
                kernel=edited.name,
                note=f"make the same edit in {folder / file_name(other.symbol, other.name)}; to have one "
                "kernel only, use an nd_range or compile with -fsycl-range-rounding=disable",
            )


def _take_edit(edit: EditedKernel, original: Lowered, options: Options, settings: Settings) -> Lowered:
    file, name = str(edit.path), original.names[edit.symbol]
    diagnostics.say("note", f"linking this edited file in place of kernel '{name}'", file)
    edited = lower_edited(edit.path, options, settings)
    if edited.names.keys() != original.names.keys() or edited.has_esimd_kernel != original.has_esimd_kernel:
        message = f"the edited file must define {edit.symbol} as the same kind of kernel, and no other kernel"
        raise LoweringError(message, file=file, kernel=name, note=_START_AGAIN)
    taken, given = (", ".join(lowered.interfaces[edit.symbol]) for lowered in (edited, original))
    if taken != given:
        message = f"the edited kernel takes ({taken}), but the program passes ({given})"
        raise LoweringError(message, file=file, kernel=name, note=_START_AGAIN)
    if edit.is_outdated:
        change = "the kernel has changed since this file was saved, and the change is not in the program"
        diagnostics.say("warning", f"{change}; to take it, {_START_AGAIN}", file)
    return edited
