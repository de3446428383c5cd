"""An undefined value goes through a shuffle or a reduction to the work-items that get it, and no others."""

import numpy as np
import pyopencl as cl
import pytest

from esimd_lower._cpu.launch import CpuProgram, cpu_device

KERNEL = """
target triple = "spir64-unknown-unknown"
declare spir_func i64 @_Z32__spirv_BuiltInLocalInvocationIdi(i32)
declare spir_func i32 @_Z22__spirv_GroupBroadcastiij(i32, i32, i32)
declare spir_func i32 @_Z17__spirv_GroupIAddiii(i32, i32, i32)

; Work-item 0 has a value, and 1 has none.
define spir_kernel void @k(ptr addrspace(1) %out) "VCFunction" "VCSLMSize"="4" {{
  %id = call spir_func i64 @_Z32__spirv_BuiltInLocalInvocationIdi(i32 0)
  %nothing = load i32, ptr addrspace(3) null
  %is_first = icmp eq i64 %id, 0
  %own = select i1 %is_first, i32 0, i32 %nothing
  %got = call spir_func i32 {call}
  %sum = add i32 %got, 1
  %place = getelementptr i32, ptr addrspace(1) %out, i64 %id
  store i32 %sum, ptr addrspace(1) %place
  ret void
}}
"""
BROADCAST, SUM = "@_Z22__spirv_GroupBroadcastiij", "@_Z17__spirv_GroupIAddiii"


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        (f"{BROADCAST}(i32 2, i32 %own, i32 0)", []),
        (f"{BROADCAST}(i32 2, i32 %own, i32 1)", [(None, 2)]),
        (f"{BROADCAST}(i32 2, i32 7, i32 %own)", [("choice of a work-item", 1)]),
        (f"{SUM}(i32 2, i32 0, i32 %own)", [(None, 2)]),
        (f"{SUM}(i32 2, i32 2, i32 %own)", []),
    ],
    ids=["from-defined", "from-undefined", "undefined-partner", "reduction", "exclusive-scan"],
)
def test_who_gets_an_undefined_value(call, expected):
    context = cl.Context([cpu_device()])
    program = CpuProgram(context, KERNEL.format(call=call).encode(), check="uninit")
    out = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=np.zeros(2, np.int32))
    found = program.run(cl.CommandQueue(context), "k", (2,), (2,), [out]).findings
    assert [(item.details.get("use"), item.count) for item in found] == expected
