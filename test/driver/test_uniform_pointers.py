"""A pointer that is passed to an invoke_simd callee counts as global only if it is so at every call."""

import pytest

from esimd_lower._driver.uniform_pointers import mark_global_pointers
from esimd_lower._ir import Module

IMAGE = """
declare void @__builtin_invoke_simd(ptr, ptr addrspace(4))

define void @callee(ptr addrspace(4) %0) {{
  store i32 1, ptr addrspace(4) %0
  ret void
}}

define spir_kernel void @kernel(ptr addrspace(1) %global, ptr addrspace(3) %local, ptr addrspace(4) %other) {{
  %from_global = addrspacecast ptr addrspace(1) %global to ptr addrspace(4)
  %from_local = addrspacecast ptr addrspace(3) %local to ptr addrspace(4)
  %further = getelementptr i32, ptr addrspace(4) %from_global, i64 4
  call void @__builtin_invoke_simd(ptr @callee, ptr addrspace(4) %from_global)
  {second_use}
  ret void
}}
"""


@pytest.mark.parametrize(
    ("second_use", "is_global"),
    [
        ("call void @__builtin_invoke_simd(ptr @callee, ptr addrspace(4) %further)", True),
        ("call void @__builtin_invoke_simd(ptr @callee, ptr addrspace(4) %from_local)", False),
        ("call void @__builtin_invoke_simd(ptr @callee, ptr addrspace(4) %other)", False),
        ("store ptr @callee, ptr addrspace(1) %global", False),
    ],
)
def test_every_use_must_pass_a_global_pointer(second_use, is_global):
    module = Module.parse(IMAGE.format(second_use=second_use))
    mark_global_pointers(module.listing)
    module.verify()
    callee = module.listing.functions["callee"]
    (store,) = (line for line in callee.instructions() if line.opcode == "store")
    assert (store.operands[1].text != "%0") == is_global
    assert callee.mentions("to ptr addrspace(1)") == is_global
