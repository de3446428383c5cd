"""What `esimd-lower` does besides lowering."""

import contextlib

from esimd_lower._commands.devices import device_table
from esimd_lower._errors import LoweringError
from esimd_lower._tools.streams import write_out


def list_passes() -> None:
    from esimd_lower._ir.passes import summaries
    from esimd_lower.passes.order import BY_NAME

    write_out(summaries(BY_NAME.values()))


def list_devices() -> None:
    write_out(device_table())


def install_toolchain() -> None:
    from esimd_lower._cpu.seed import install_seed
    from esimd_lower._tools import install, toolchain

    install.install_toolchain()
    if toolchain.icpx().is_relative_to(toolchain.install_folder()):
        with contextlib.suppress(
            OSError, LoweringError
        ):  # esimd-run then fills its cache itself, or says why it cannot
            install_seed()


def show_toolchain() -> None:
    from esimd_lower._tools import survey

    text, is_complete = survey.toolchain_report()
    write_out(text.rstrip("\n") + "\n")
    if not is_complete:
        raise LoweringError("the toolchain is incomplete")


def print_include_dir() -> None:
    from esimd_lower._tools import toolchain

    write_out(f"{toolchain.include_folder()}\n")


def clear_cache() -> None:
    from esimd_lower._tools import cache

    write_out(f"freed {cache.clear() / (1 << 20):.1f} MiB in {cache.root()}\n")
