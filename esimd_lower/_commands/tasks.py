"""What `esimd-lower` does besides lowering."""

import sys

from esimd_lower._errors import LoweringError
from esimd_lower._tools.files import encode_text


def write_out(data: str | bytes) -> None:
    try:
        sys.stdout.buffer.write(encode_text(data) if isinstance(data, str) else data)
        sys.stdout.buffer.flush()
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        pass
    except OSError as error:
        raise LoweringError(f"cannot write it: {error.strerror}", file="<stdout>") from None


def list_passes() -> None:
    from esimd_lower.passes import BY_NAME

    width = max(map(len, BY_NAME))
    for name, step in BY_NAME.items():
        write_out(f"{name:{width}}  {(step.__doc__ or '').splitlines()[0]}\n")


def install_toolchain() -> None:
    from esimd_lower._tools import install

    install.install_toolchain()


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
