"""Prints the GPU's answer to every number that OpenCL or Intel has given a question, as JSON."""

import ctypes
import json
import sys

opencl, platform, device = ctypes.CDLL(sys.argv[1]), ctypes.c_void_p(), ctypes.c_void_p()
assert opencl.clGetPlatformIDs(1, ctypes.byref(platform), None) == 0
assert opencl.clGetDeviceIDs(platform, ctypes.c_uint64(4), 1, ctypes.byref(device), None) == 0
answers, room, size = {}, ctypes.create_string_buffer(1 << 16), ctypes.c_size_t()
for question in (*range(0x1000, 0x1080), *range(0x4100, 0x4260)):
    if opencl.clGetDeviceInfo(device, question, ctypes.c_size_t(len(room)), room, ctypes.byref(size)) == 0:
        answers[f"{question:x}"] = room.raw[: size.value].hex()
print(json.dumps(answers))
