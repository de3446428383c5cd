"""Usage: assembling.py PLATFORM < ASSEMBLY. Runs it as a binary without SPIR-V, under esimd-run.

The kernel has one thread of 16 lanes. It prints the 16 dwords that the code leaves in r10.
"""

import ctypes
import struct
import sys
import tempfile
from pathlib import Path

import numpy as np

from esimd_lower._tools import process, toolchain

ZE_INFO = """kernels:
- name: k
  execution_env: {grf_count: 128, simd_size: 16, inline_data_payload_size: 32}
  payload_arguments:
  - {arg_type: arg_bypointer, arg_index: 0, offset: 0, size: 8, addrmode: stateless, addrspace: global}
"""
END = """
(W) send.ugm (1|M0) null r1 r10:1 0x0 0x0200D584
(W) send.gtwy (1|M0) null r0 null:0 0x0 0x02000010 {EOT}
"""


def elf(sections):
    names = b"".join(name + b"\0" for name in (b"", *sections, b".shstrtab"))
    body, headers = b"", bytes(64)
    for name, content in (*sections.items(), (b".shstrtab", names)):
        kind = 3 if content is names else 1
        headers += struct.pack("<IIQQQQ24x", names.index(name), kind, 0, 0, 64 + len(body), len(content))
        body += content
    fields = 1, 205, 1, 0, 0, 64 + len(body), 0, 64, 0, 0, 64, len(sections) + 2, len(sections) + 1
    return b"\x7fELF\2\1\1".ljust(16, b"\0") + struct.pack("<HHIQQQI6H", *fields) + body + headers


def assembled(text, platform):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "in.asm").write_text(text + END)
        process.run(
            [*toolchain.disassembler(), "-a", f"-p={platform}", "in.asm", "-o", "out.bin"], cwd=folder
        )
        return Path(folder, "out.bin").read_bytes()


def main():
    ctypes.CDLL("libOpenCL.so.1", ctypes.RTLD_GLOBAL)  # pyopencl's own loader passes over layers
    import pyopencl as cl

    device = cl.get_platforms()[0].get_devices()[0]
    context = cl.Context([device])
    queue = cl.CommandQueue(context)
    binary = elf({b".text.k": assembled(sys.stdin.read(), sys.argv[1]), b".ze_info": ZE_INFO.encode()})
    found = np.zeros(16, np.int32)
    memory = cl.Buffer(context, cl.mem_flags.READ_WRITE, found.nbytes)
    cl.Program(context, [device], [binary]).build().k(queue, (16,), (16,), memory)
    cl.enqueue_copy(queue, found, memory)
    print(*found)


if __name__ == "__main__":
    main()
