"""Sizes and counts never turn negative in a kernel's description."""

import pytest

from esimd_lower import LoweringError, lower
from lowering.snippets import kernel, mangle

pytestmark = pytest.mark.slow

INIT, ALLOCATE = mangle("slm_init"), mangle("slm_alloc")
DECLARATIONS = f"declare spir_func void @{INIT}(i32)\ndeclare spir_func i32 @{ALLOCATE}(i32)"


def reserving(initial, *scopes):
    calls = [f"call spir_func void @{INIT}(i32 {initial})"]
    calls += (f"call spir_func i32 @{ALLOCATE}(i32 {size})" for size in scopes)
    return kernel(body="\n".join(calls), rest=DECLARATIONS)


@pytest.mark.parametrize("sizes", [[1 << 31], [(1 << 31) - 1, 1], [0, 1 << 30, 1 << 30], [3 << 30, 1 << 30]])
def test_slm_of_2_gib_is_refused(sizes):
    with pytest.raises(LoweringError, match=f"in kernel 'Blur': its SLM is too large: {sum(sizes)} bytes"):
        lower(reserving(*sizes))


def test_the_largest_slm_is_described():
    assert f"i32 {(1 << 31) - 1}," in lower(reserving((1 << 31) - 2, 1)).text


@pytest.mark.parametrize(
    ("old", "new", "problem"),
    [
        ("i32 4321,", "i32 -1,", "SLM is too large"),
        ("i32 4321,", "i64 4294967296,", "SLM is too large"),
        ("i32 0, i32 0}", "i32 -1, i32 0}", "too many named barriers"),
    ],
)
def test_an_edited_description_is_held_to_the_limits(old, new, problem):
    with pytest.raises(LoweringError, match=f"in kernel 'Blur'.*{problem}"):
        lower(lower(reserving(4321)).text.replace(old, new))
