"""What `layer/translator.c` starts on a miss: `python -m esimd_lower._cpu.translator [ENTRY] < request`."""

import contextlib
import signal
import sys
import zlib
from pathlib import Path

from esimd_lower._cpu.description import Description
from esimd_lower._cpu.pipeline import translate
from esimd_lower._cpu.request import Request, encode_number
from esimd_lower._errors import LoweringError
from esimd_lower._tools import cache, ending


def _entry(request: bytes, description: Description) -> bytes:
    """In the format of layer/cache.c, with the request as its key."""
    content = request + description.encode()
    return encode_number(zlib.crc32(content)) + content


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C is meant for the program: no traceback from here
    ending.die_with_parent()
    request = sys.stdin.buffer.read()
    try:
        entry = _entry(request, translate(Request.decode(request)))
    except LoweringError as error:  # not stored, as the cause may be a missing tool
        entry = _entry(request, Description(error=str(error)))
    else:
        for path in map(Path, sys.argv[1:]):
            with contextlib.suppress(OSError):
                path.unlink()  # if there is one, the layer found it damaged or made for another request
            cache.cached(path.parent.name, path.name, lambda: entry)
    sys.stdout.buffer.write(entry)


if __name__ == "__main__":
    main()
