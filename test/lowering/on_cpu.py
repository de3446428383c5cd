"""Running lowered kernels on the CPU."""

import functools

import numpy as np
import pyopencl as cl

from esimd_lower._cpu.launch import CpuProgram, cpu_device


@functools.cache
def _context():
    return cl.Context([cpu_device()])


@functools.cache
def _queue():
    return cl.CommandQueue(_context())


def load(lowered, check=None):
    return CpuProgram(_context(), lowered.spirv(), check)


def launch(program, name, items, group, *arguments):
    """Returns what is in each array afterwards."""
    queue, flags = _queue(), cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
    bound = [cl.Buffer(_context(), flags, hostbuf=a) if isinstance(a, np.ndarray) else a for a in arguments]
    program.launch(queue, name, (items,), (group,), bound)
    pairs = [
        (np.empty_like(a), buffer) for a, buffer in zip(arguments, bound, strict=True) if a is not buffer
    ]
    for array, buffer in pairs:
        cl.enqueue_copy(queue, array, buffer)
    return [array for array, _ in pairs]
