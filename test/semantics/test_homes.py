"""Variable regions in loops and branches, where one place in memory stands for many values of a vector."""

import numpy as np
import pytest

from esimd_lower._ir import Module
from esimd_lower._semantics.homes import give_homes
from semantics import harness

VECTOR, PAIR, ROUNDS, SEEDS = "<128 x i32>", "<2 x i32>", 9, range(40)
SHAPE = "i32 0, i32 2, i32 1"
DECLARATIONS = f"""
declare {PAIR} @llvm.genx.rdregioni({VECTOR}, i32, i32, i32, i16, i32)
declare {VECTOR} @llvm.genx.wrregioni({VECTOR}, {PAIR}, i32, i32, i32, i16, i32, i1)"""


class RandomKernel:
    """A loop that carries the values v0 and v1. Its steps use any earlier value, so old ones stay live.

    v2 is invariant. A step adds a pair of one value to a pair of another; some are skipped on odd rounds.
    Those of stride 0 have a constant offset.
    """

    def __init__(self, seed):
        rng = np.random.default_rng(seed)
        self.steps = [
            (*rng.integers(made, size=2), rng.integers(4), rng.random() < 0.4) for made in range(3, 8)
        ]
        self.carried = rng.integers(8, size=2)

    def model(self, values):
        for round_ in range(ROUNDS):
            values = values[:3]
            for parent, source, stride, is_conditional in self.steps:
                at, new = round_ * stride % 15 if stride else 2, values[parent].copy()
                new[at : at + 2] += values[source][round_ : round_ + 2]
                values.append(values[source] if is_conditional and round_ % 2 else new)
            values[:2] = (values[index] for index in self.carried)
        return values[2:]

    def text(self, name):
        body = ""
        for n, (parent, source, stride, is_conditional) in enumerate(self.steps, 3):
            body += f"""
  br i1 {"%odd" if is_conditional else "false"}, label %join{n}, label %step{n}
step{n}:
  %far{n} = mul i16 %bytes, {stride}
  %at{n} = urem i16 {f"%far{n}" if stride else 8}, 60
  %cast{n} = bitcast {VECTOR} %v{parent} to <512 x i8>
  %back{n} = bitcast <512 x i8> %cast{n} to {VECTOR}
  %old{n} = call {PAIR} @llvm.genx.rdregioni({VECTOR} %back{n}, {SHAPE}, i16 %at{n}, i32 0)
  %more{n} = call {PAIR} @llvm.genx.rdregioni({VECTOR} %v{source}, {SHAPE}, i16 %bytes, i32 0)
  %sum{n} = add {PAIR} %old{n}, %more{n}
  %new{n} = call {VECTOR} @llvm.genx.wrregioni({VECTOR} %v{parent}, {PAIR} %sum{n}, {SHAPE}, i16 %at{n},
    i32 0, i1 true)
  br label %join{n}
join{n}:
  %v{n} = phi {VECTOR} [ %new{n}, %step{n} ], [ %v{source}, %join{n - 1} ]"""
        places = "\n".join(
            f"%p{n} = getelementptr {VECTOR}, ptr addrspace(1) %data, i32 {n}" for n in range(8)
        )
        loads = "\n".join(
            f"%{v} = load {VECTOR}, ptr addrspace(1) %p{n}" for n, v in enumerate(["a", "b", "v2"])
        )
        stores = "\n".join(f"store {VECTOR} %v{n}, ptr addrspace(1) %p{n}" for n in range(2, 8))
        return f"""
define spir_kernel void @{name}(ptr addrspace(1) %data) "VCFunction" {{
entry:
  {places}
  {loads}
  br label %join2
join2:
  %round = phi i16 [ 0, %entry ], [ %next, %join7 ]
  %v0 = phi {VECTOR} [ %a, %entry ], [ %v{self.carried[0]}, %join7 ]
  %v1 = phi {VECTOR} [ %b, %entry ], [ %v{self.carried[1]}, %join7 ]
  %odd = trunc i16 %round to i1
  %bytes = mul i16 %round, 4{body}
  %next = add i16 %round, 1
  %again = icmp ult i16 %next, {ROUNDS}
  br i1 %again, label %join2, label %end
end:
  {stores}
  ret void
}}"""


@pytest.fixture(scope="module", params=[(), ("keep-vectors-in-memory",)], ids=["homes", "copies"])
def program(request):
    kernels = (RandomKernel(seed).text(f"k{seed}") for seed in SEEDS)
    return harness.Program(DECLARATIONS, *kernels, skipped=request.param)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.slow
def test_every_value_keeps_its_own_contents(program, seed):
    data = harness.pages(4096)
    vectors = data.view("u4").reshape(-1, 128)
    vectors[:3] = np.random.default_rng(seed).integers(2**32, size=(3, 128))
    expected = RandomKernel(seed).model(list(vectors[:3].copy()))
    program.launch(f"k{seed}", data)
    np.testing.assert_array_equal(vectors[2:8], expected)


def test_a_loop_that_updates_a_vector_does_not_copy_it_each_round():
    module = Module.parse(f"""{DECLARATIONS}
define {VECTOR} @fill({VECTOR} %start, {VECTOR} %table, i16 %end) {{
entry:
  br label %loop
loop:
  %at = phi i16 [ 0, %entry ], [ %next, %loop ]
  %vector = phi {VECTOR} [ %start, %entry ], [ %new, %loop ]
  %pair = call {PAIR} @llvm.genx.rdregioni({VECTOR} %table, {SHAPE}, i16 %at, i32 0)
  %new = call {VECTOR} @llvm.genx.wrregioni({VECTOR} %vector, {PAIR} %pair, {SHAPE}, i16 %at, i32 0, i1 true)
  %next = add i16 %at, 8
  %again = icmp ult i16 %next, %end
  br i1 %again, label %loop, label %done
done:
  ret {VECTOR} %new
}}""")
    give_homes(module.listing.functions["fill"])
    module.inline()
    module.run("aggressive_dce")
    entry, loop, _ = module.listing.functions["fill"].blocks
    stored = [
        [item.stated_type for item in block.instructions if item.opcode == "store" and not item.flags]
        for block in (entry, loop)
    ]
    assert stored == [[VECTOR, VECTOR], [PAIR]]


def test_a_constant_is_stored_behind_the_functions_own_variables():
    module = Module.parse(f"""{DECLARATIONS}
define {PAIR} @pick(i16 %at) {{
  %own = alloca i32
  %pair = call {PAIR} @llvm.genx.rdregioni({VECTOR} splat (i32 7), {SHAPE}, i16 %at, i32 0)
  ret {PAIR} %pair
}}""")
    give_homes(module.listing.functions["pick"])
    module.verify()
    assert module.listing.functions["pick"].mentions(f"store {VECTOR} splat (i32 7)")


@pytest.mark.parametrize(("lanes", "has_home"), [(256, False), (257, True)])
def test_a_long_vector_is_in_memory_even_for_a_constant_region(lanes, has_home):
    vector = f"<{lanes} x i32>"
    kernel = f"""{DECLARATIONS.replace(VECTOR, vector)}
define spir_kernel void @move(ptr addrspace(1) %data) "VCFunction" {{
  %old = load {vector}, ptr addrspace(1) %data, align 4
  %pair = call {PAIR} @llvm.genx.rdregioni({vector} %old, {SHAPE}, i16 {4 * lanes - 8}, i32 0)
  %new = call {vector} @llvm.genx.wrregioni({vector} %old, {PAIR} %pair, {SHAPE}, i16 4, i32 0, i1 true)
  store {vector} %new, ptr addrspace(1) %data, align 4
  ret void
}}"""
    function = Module.parse(kernel).listing.functions["move"]
    give_homes(function)
    assert bool(function.having("alloca")) == has_home
    data = harness.pages(4096)
    data.view("u4")[:] = range(1024)
    harness.Program(kernel).launch("move", data)
    assert data.view("u4").tolist() == [0, lanes - 2, lanes - 1, *range(3, 1024)]
