"""The library's functions that take a vector as a whole, such as `sycl::length`."""

from functools import reduce

from esimd_lower._ir import Emitter, Value, types
from esimd_lower._semantics.rules import semantics


@semantics("__spirv_Dot", is_lanewise=False)
def dot(emit: Emitter, _: str, left: Value, right: Value) -> Value:
    products = emit.fmul(left, right)
    return reduce(emit.fadd, (emit.lane(products, lane) for lane in range(left.lanes)))


def _wide_length(emit: Emitter, vector: Value) -> Value:
    """In double precision, where the squares of a float cannot overflow."""
    wide = emit.resize_float(vector, 64)
    return emit.intrinsic("sqrt", dot(emit, types.F64, wide, wide))


@semantics("__spirv_ocl_length __spirv_ocl_fast_length", is_lanewise=False)
def length(emit: Emitter, _: str, vector: Value) -> Value:
    return emit.resize_float(_wide_length(emit, vector), vector.bits)


@semantics("__spirv_ocl_distance __spirv_ocl_fast_distance", is_lanewise=False)
def distance(emit: Emitter, result: str, left: Value, right: Value) -> Value:
    return length(emit, result, emit.fsub(left, right))


@semantics("__spirv_ocl_normalize __spirv_ocl_fast_normalize", is_lanewise=False)
def normalize(emit: Emitter, _: str, vector: Value) -> Value:
    """A vector of zeros stays as it is."""
    size, wide = _wide_length(emit, vector), emit.resize_float(emit.as_vector(vector), 64)
    size = emit.select(emit.not_(emit.compare(size, "==", 0)), size, 1)
    return emit.resize_float(emit.fdiv(wide, emit.splat(size, wide.lanes)), vector.bits)


@semantics("__spirv_ocl_cross", is_lanewise=False)
def cross(emit: Emitter, _: str, left: Value, right: Value) -> Value:
    def product(first: Value, second: Value) -> Value:
        return emit.fmul(emit.shuffle(first, (1, 2, 0)), emit.shuffle(second, (2, 0, 1)))

    return emit.padded(emit.fsub(product(left, right), product(right, left)), left.lanes)
