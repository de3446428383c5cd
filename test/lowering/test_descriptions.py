"""How arguments are described, and how the memory mode is told from their uses."""

import pytest

from esimd_lower import LoweringError, lower
from lowering.snippets import descriptors, kernel, mangle

SURFACE, POINTER, PLAIN = (2, "buffer_t"), (0, "svmptr_t"), (0, "")
GLOBAL = "ptr addrspace(1)"
CONVERT = "_Z21__spirv_ConvertPtrToUIPU3AS1fjEjT_"
STORE = mangle("oword_st", "i", 4, "j")
DECLARATIONS = f"""
declare i32 @{CONVERT}({GLOBAL})
declare void @{STORE}(i32, i32, <4 x i32>)
declare void @escape(ptr)
"""
WRITE = f"call void @{STORE}(i32 %index, i32 0, <4 x i32> zeroinitializer)"
AS_SURFACE = f"%index = call i32 @{CONVERT}({GLOBAL} %a)\n{WRITE}"
THROUGH_MEMORY = f"%slot = alloca {GLOBAL}\nstore {GLOBAL} %a, ptr %slot\ncall void @escape(ptr %slot)\n"
USES = {
    "unused": ("", SURFACE),
    "surface": (AS_SURFACE, SURFACE),
    "surface by ptrtoint": (f"%index = ptrtoint {GLOBAL} %a to i32\n{WRITE}", SURFACE),
    "surface through memory": (
        f"{THROUGH_MEMORY}%b = load {GLOBAL}, ptr %slot\n{AS_SURFACE.replace('%a', '%b')}",
        SURFACE,
    ),
    "address": (f"%p = getelementptr i32, {GLOBAL} %a, i64 3\nstore i32 1, {GLOBAL} %p", POINTER),
    "address as a number": (
        f"%n = ptrtoint {GLOBAL} %a to i64\n%p = inttoptr i64 %n to ptr\ncall void @escape(ptr %p)",
        POINTER,
    ),
    "address through memory": (THROUGH_MEMORY, POINTER),
}


def one_accessor(body, **options):
    return lower(kernel(f"{GLOBAL} %a", body, "i1 true", rest=DECLARATIONS), **options)


@pytest.mark.parametrize("use", USES)
def test_the_mode_follows_from_the_uses(use):
    body, expected = USES[use]
    assert descriptors(one_accessor(body)) == [[expected]]


@pytest.mark.parametrize(("use", "stated"), [("surface", "pointer"), ("address", "surface")])
def test_a_stated_mode_that_the_code_contradicts(use, stated):
    with pytest.raises(LoweringError, match=f"in kernel 'Blur': accessors were stated to be {stated}s"):
        one_accessor(USES[use][0], accessors=stated)
    with pytest.raises(LoweringError, match="stated to be"):
        lower(one_accessor(USES[use][0]).text, accessors=stated)


def test_one_mode_for_the_whole_module():
    idle = f"define spir_kernel void @idle({GLOBAL} %a) !sycl_explicit_simd !{{}}"
    idle += " !kernel_arg_accessor_ptr !{i1 1} { ret void }"
    assert (
        descriptors(lower(kernel(f"{GLOBAL} %a", USES["address"][0], "i1 true", rest=idle)))
        == [[POINTER]] * 2
    )


def test_both_modes_at_once_are_refused():
    with pytest.raises(LoweringError, match=r"used as a pointer, but .* as a surface"):
        one_accessor(f"{AS_SURFACE}\nstore i32 1, {GLOBAL} %a")


def test_every_kind_of_argument():
    image = 'target("spirv.Image", void, 1, 0, 0, 0, 0, 0, 0)'
    parameters = (
        f"ptr addrspace(3) %l, {GLOBAL} %a, {image} %i, ptr byval(i64) %s, {GLOBAL} %usm, <2 x float> %v"
    )
    flags = "i32 -1, i32 2, i32 0, i32 0, i32 0, i32 0"
    assert descriptors(lower(kernel(parameters, "", flags))) == [
        [PLAIN, SURFACE, PLAIN, POINTER, POINTER, PLAIN]
    ]


def test_without_flags_nothing_is_an_accessor():
    assert descriptors(lower(kernel(f"{GLOBAL} %a"), accessors="surface")) == [[POINTER]]


@pytest.mark.parametrize(
    ("spelled", "flag", "expected"),
    [("image2d_t", 0, (2, "image2d_t")), ("my_image2d_t*", 0, POINTER), ("image1d_buffer_t", 1, SURFACE)],
)
def test_a_buffer_is_never_an_image(spelled, flag, expected):
    text = kernel(f"{GLOBAL} %a", "", f'i32 {flag}}} !kernel_arg_type !{{!"{spelled}"')
    assert descriptors(lower(text)) == [[expected]]


def test_a_kernel_that_calls_esimd_code_is_an_esimd_kernel():
    text = "define spir_kernel void @wrapper() {\n call void @body()\n ret void\n}\n"
    lowered = lower(text + "define internal void @body() !sycl_explicit_simd !{} {\n ret void\n}\n")
    assert [entry.name for entry in lowered.kernels] == ["wrapper"]
