"""Text as people save it lowers to the same module."""

import pytest

from esimd_lower import lower
from lowering.snippets import HEADER, descriptors, esimd_lower, kernel, mangle

STORE = mangle("block_write", "i", 4)
PLAIN = kernel(
    "ptr addrspace(1) %out, i32 %n",
    f"  call void @{STORE}(ptr addrspace(1) %out, i32 %n, <4 x i32> zeroinitializer)",
    "i1 true, i1 false",
    rest=f"declare void @{STORE}(ptr addrspace(1), i32, <4 x i32>)",
)
COMMENT = "; define spir_kernel void @ghost(<9999999 x i8> %x) !sycl_explicit_simd !0 {\n"
VARIANTS = {
    "typed pointers": PLAIN.replace("ptr addrspace(1)", "i32 addrspace(1)*").encode(),
    "i32 flags": PLAIN.replace("i1 true, i1 false", "i32 1, i32 0").encode(),
    "quoted names": PLAIN.replace("@_ZTS4Blur", '@"_ZTS4Blur"').replace("%out", '%"out"').encode(),
    "wrapped signature": PLAIN.replace(", i32 %n)", ",\n\ti32 %n\n)\n").encode(),
    "comments like IR": (COMMENT + PLAIN.replace("  ret void", f"{COMMENT}  ret void ; }}")).encode(),
    "CRLF": PLAIN.replace("\n", "\r\n").encode(),
    "BOM": PLAIN.encode("utf-8-sig"),
    "UTF-16": PLAIN.replace("\n", "\r\n").encode("utf-16"),
    "Latin-1 comment": f"; größe\n{PLAIN}".encode("latin-1"),
    "no final newline": PLAIN.rstrip().encode(),
    "no triple": PLAIN.replace(HEADER.splitlines()[1], "").encode(),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_same_result(variant):
    expected = lower(PLAIN)
    assert descriptors(expected) == [[(2, "buffer_t"), (0, "")]]
    flags = "!{i32 1, i32 0}", "!{i1 true, i1 false}"
    assert lower(VARIANTS[variant]).text.replace(*flags) == expected.text


def test_bytes_in_a_string_are_kept():
    text = kernel("ptr %p", "store ptr @s, ptr %p", rest='@s = constant [2 x i8] c"ö\\00"')
    assert 'c"\\F6\\00"' in lower(text.encode("latin-1")).text


def test_an_awkward_kernel_name_stays_text(tmp_path):
    spelled, name = r"\22..\2F..\2Fa b\5C\22, \C3\A9 @x(%y) {", '"../../a b\\", é @x(%y) {'
    source = tmp_path / "it's é $x.ll"
    source.write_text(PLAIN.replace("@_ZTS4Blur", f'@"{spelled}"'))
    assert [entry.name for entry in lower(lower(source).text).kernels] == [name]
    esimd_lower(source, "--split", "-o", tmp_path / "out")
    (saved,) = (tmp_path / "out").glob("*.ll")
    assert [entry.name for entry in lower(saved).kernels] == [name]
    assert sorted(path.name for path in tmp_path.iterdir()) == [source.name, "out"]
    assert f"kernel {name}\n" in esimd_lower(source, "--report").stdout


def test_debug_info_that_names_its_files_before_defining_them():
    """Left as it is, this text makes LLVM's parser abort."""
    numbers = range(1, 400)
    entity = "!DIImportedEntity(tag: DW_TAG_imported_module, scope: !0, entity: !0, line: 1, file:"
    lines = [
        f"!all = !{{{', '.join(f'!{n}' for n in numbers)}}}",
        '!0 = !DINamespace(name: "std", scope: null)',
    ]
    lines += [f"!{n} = {entity} !{n + 1000})" for n in numbers]
    lines += [f'!{n + 1000} = !DIFile(filename: "{n}.h", directory: "/")' for n in numbers]
    assert esimd_lower("-", input=PLAIN + "\n".join(lines) + "\n").stdout.count("!DIFile") == len(numbers)
