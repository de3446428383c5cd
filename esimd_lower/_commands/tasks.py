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
    from esimd_lower._tools import install

    install.install_toolchain()
    with contextlib.suppress(OSError, LoweringError):  # esimd-run then does it itself, or says why it cannot
        fill_cache()


def fill_cache() -> None:
    """With what every run needs, whatever its kernels."""
    import tempfile

    from esimd_lower._cpu.answers import Answers
    from esimd_lower._native.library import write_layer

    with tempfile.TemporaryDirectory(prefix="esimd-layer-") as folder:
        write_layer(folder)
        Answers(folder).stubs()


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
