"""Bringing a folder of saved kernels up to date, without ever losing a hand edit."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from esimd_lower._driver.saved import kernel_file
from esimd_lower._driver.saved.index import read_index, write_index
from esimd_lower._driver.saved.kernel_file import Kernel
from esimd_lower._errors import LoweringError, LoweringWarning
from esimd_lower._tools.files import locked, write_atomically


class EditedKernel(NamedTuple):
    symbol: str
    path: Path
    is_outdated: bool
    """The kernel that the edit started from has changed since."""


def save_kernels(folder: Path, kernels: Sequence[Kernel], *, complete: bool) -> None:
    """As `update_folder`, with a warning for each file that therefore is not the kernel given."""
    for edited in update_folder(folder, kernels, complete=complete):
        message = f"kept {edited.path}, which was edited by hand; delete it to have it written again"
        warnings.warn(message, LoweringWarning, stacklevel=2)


def update_folder(folder: Path, kernels: Sequence[Kernel], *, complete: bool) -> list[EditedKernel]:
    """Write the kernels that are new or changed, and return those whose files were edited by hand.

    With `complete`, these are all the kernels there are, so unedited files of others are removed.
    """
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with locked(folder):
            others = read_index(folder)
            edited = [found for kernel in kernels if (found := _update_file(folder, kernel))]
            names = {kernel.symbol: kernel.name for kernel in kernels}
            for symbol, name in others.items():
                path = folder / kernel_file.file_name(symbol, name)
                if symbol not in names and complete:
                    _remove_unless_edited(path)
                if path.exists():
                    names.setdefault(symbol, name)
            write_index(folder, names)
    except OSError as error:
        raise LoweringError(f"cannot save kernels there: {error.strerror}", file=str(folder)) from None
    return edited


def _update_file(folder: Path, kernel: Kernel) -> EditedKernel | None:
    path = folder / kernel_file.file_name(kernel.symbol, kernel.name)
    present, wanted = kernel_file.inspect(path), kernel_file.checksum(kernel.text)
    if present and present.is_edited and present.checksum != wanted:
        return EditedKernel(kernel.symbol, path, present.checksum_when_saved not in (None, wanted))
    if present != (wanted, wanted):
        write_atomically(path, kernel_file.render(kernel.text))
    return None


def _remove_unless_edited(path: Path) -> None:
    present = kernel_file.inspect(path)
    if present and not present.is_edited:
        path.unlink()
