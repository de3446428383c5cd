"""`index.json`, which says which file holds which kernel."""

import json
from pathlib import Path

from esimd_lower._driver.saved.kernel_file import FORMAT_VERSION, check_version, file_name
from esimd_lower._errors import LoweringError
from esimd_lower._tools.files import read_text, write_if_changed

_FILE = "index.json"
_FORMAT = "esimd-lower saved kernels"
_MAX_BYTES = 64 << 20


def read_index(folder: Path) -> dict[str, str]:
    """The readable name of each symbol. File names are derived anew, so an index cannot point elsewhere."""
    path = folder / _FILE
    if not path.exists():
        return {}
    try:
        index = json.loads(read_text(path, _MAX_BYTES))
        if index["format"] == _FORMAT:
            check_version(index["version"], path)
            names = {entry["symbol"]: entry["name"] for entry in index["kernels"]}
            for symbol, name in names.items():
                file_name(symbol, name)  # fails on anything but text
            return names
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        pass
    raise LoweringError(
        "it is not an index of saved kernels",
        file=str(path),
        note="choose another folder; if it is a damaged index, delete it and it is written again",
    )


def write_index(folder: Path, names: dict[str, str]) -> None:
    kernels = [
        {"name": name, "symbol": symbol, "file": file_name(symbol, name)}
        for symbol, name in sorted(names.items(), key=lambda item: item[::-1])
    ]
    text = json.dumps({"format": _FORMAT, "version": FORMAT_VERSION, "kernels": kernels}, indent=2)
    write_if_changed(folder / _FILE, f"{text}\n".encode())
