"""Small pieces of IR for tests."""

import re

from support.building import command, run

HEADER = """target datalayout = "e-i64:64-v16:16-v32:32-v96:128-v256:256-v512:512-v1024:1024"
target triple = "spir64-unknown-unknown"
"""


def mangle(name, *template):
    """The symbol of `__esimd_<name>`. Numbers become `int` arguments, and strings are taken as mangled."""
    items = "".join(item if isinstance(item, str) else f"Li{item}E".replace("-", "n") for item in template)
    return f"_Z{len(name) + 8}__esimd_{name}{f'I{items}Ev' if template else ''}v"


def kernel(parameters="", body="", flags=None, name="_ZTS4Blur", rest=""):
    """A module with one ESIMD kernel, whose readable name is Blur."""
    marks = "" if flags is None else f" !kernel_arg_accessor_ptr !{{{flags}}}"
    return (
        f"{HEADER}define spir_kernel void @{name}({parameters}) !sycl_explicit_simd !{{}}{marks} {{\n"
        f"{body}\n  ret void\n}}\n{rest}\n"
    )


def with_line(module, line):
    """Give the kernel debug info, and each instruction that ends in `; here` this line of blur.cpp."""
    module = module.replace(" !sycl_explicit_simd", " !dbg !903 !sycl_explicit_simd", 1)
    return module.replace(" ; here", ", !dbg !904") + (
        "!llvm.dbg.cu = !{!900}\n!llvm.module.flags = !{!902}\n"
        '!902 = !{i32 2, !"Debug Info Version", i32 3}\n'
        "!900 = distinct !DICompileUnit(language: DW_LANG_C_plus_plus, file: !901, emissionKind: FullDebug)\n"
        '!901 = !DIFile(filename: "blur.cpp", directory: "/src")\n'
        '!903 = distinct !DISubprogram(name: "Blur", file: !901, line: 3,'
        " spFlags: DISPFlagDefinition, unit: !900)\n"
        f"!904 = !DILocation(line: {line}, scope: !903)\n"
    )


def descriptors(lowered):
    return [[(item.kind, item.descriptor) for item in entry.arguments] for entry in lowered.kernels]


def function_text(text, name):
    return re.search(rf"^define [^\n]*@{re.escape(name)}\(.*?^}}", text, re.MULTILINE | re.DOTALL)[0]


def esimd_lower(*arguments, **options):
    return run(command("esimd-lower"), *arguments, **options)
