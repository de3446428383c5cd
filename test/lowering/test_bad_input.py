"""Bad input exits 1 with one message that names the file, and leaves the output as it was."""

import resource

import pytest

from esimd_lower import lower
from lowering.snippets import esimd_lower, kernel, mangle, with_line

GLOBAL = "ptr addrspace(1)"
INIT, ALLOCATE, BARRIERS = mangle("slm_init"), mangle("slm_alloc"), mangle("nbarrier_init")
SLM = f"declare void @{INIT}(i32)\ndeclare i32 @{ALLOCATE}(i32)\ndeclare void @{BARRIERS}(i8)\n"
HELPER = f"define void @helper() ATTRIBUTES {{\n call void @{INIT}(i32 8)\n ret void\n}}\n"
GOOD = kernel(f"{GLOBAL} %p", f"store i32 1, {GLOBAL} %p")
HERE = "in kernel 'Blur' at blur.cpp:12: "


def slm(body, parameters="i32 %n, i8 %b", flags=None, rest=""):
    return with_line(kernel(parameters, body, flags, rest=SLM + rest), 12)


def init(size, mark=""):
    return f"call void @{INIT}(i32 {size}){mark}\n"


def allocate(size, mark=""):
    return f"%at = call i32 @{ALLOCATE}(i32 {size}){mark}\n"


def calling(symbol):
    return with_line(kernel("", f"call void @{symbol}() ; here", rest=f"declare void @{symbol}()"), 12)


CASES = {
    "short flag list": (
        kernel(f"{GLOBAL} %p, i32 %n", "", "i1 true"),
        "'Blur': !kernel_arg_accessor_ptr has 1 flags for 2",
    ),
    "flag on a number": (kernel("i32 %n", "", "i1 true"), "marks argument 0 as an accessor, but it is i32"),
    "flag that is text": (kernel("ptr %p", "", '!"yes"'), "has no integer for argument 0"),
    "cut-off text": (GOOD[:-12], "not valid LLVM IR: line 5"),
    "cut-off bitcode": (lambda: lower(GOOD).bitcode()[:600], "bitcode is cut off or damaged"),
    "invalid IR with debug info": (
        with_line(kernel("", "%a = add i32 %a, 1"), 12),
        "not valid LLVM IR: Only PHI",
    ),
    "C++": ("#include <sycl/sycl.hpp>\nint main() {}\n", "this is C++ source"),
    "host IR": (GOOD.replace("spir64-unknown-unknown", "x86_64-pc-linux-gnu"), "host IR"),
    "object file": (b"\x7fELF\2\1\1", "this is an object file"),
    "empty": ("", "the input is empty"),
    "NUL": (GOOD + "\0 junk", "NUL byte"),
    "unknown intrinsic": (calling(mangle("teleport", "i")), f"{HERE}__esimd_teleport: unknown intrinsic"),
    "slm_init twice": (slm(init(8) + init(16, " ; here")), f"{HERE}slm_init is called more than once"),
    "slm_init helper twice": (
        slm("call void @helper() ; here\n" * 2, rest=HELPER.replace("ATTRIBUTES", "")),
        f"{HERE}slm_init is called more",
    ),
    "slm_init stack call twice": (
        slm("call void @helper()\n" * 2, rest=HELPER.replace("ATTRIBUTES", '"VCStackCall"')),
        "called more than once",
    ),
    "slm_init and local accessor": (
        slm(init(8, " ; here"), "ptr addrspace(3) %l", "i1 true"),
        f"{HERE}slm_init is used in a kernel that has a local",
    ),
    "slm_init after slm_alloc": (slm(allocate(8) + init(8, " ; here")), f"{HERE}slm_init is called after"),
    "variable slm_init and slm_alloc": (
        slm(init("%n", " ; here") + allocate(8)),
        f"{HERE}slm_init with a size that is not constant",
    ),
    "variable slm_alloc": (
        slm(allocate("%n", " ; here")),
        f"{HERE}the size of slm_alloc is not a compile-time constant",
    ),
    "variable barrier count": (
        slm(f"call void @{BARRIERS}(i8 %b) ; here"),
        f"{HERE}the number of named barriers is not",
    ),
    "slm_init outside kernels": (
        slm("", rest=HELPER.replace("ATTRIBUTES", "")),
        "in function 'helper': slm_init is not reached from any",
    ),
    "address of slm_init": (slm(f"store ptr @{INIT}, ptr %p", "ptr %p"), "the address of slm_init is taken"),
    "huge vector": (
        kernel("ptr %p", "store <4000000000 x i8> splat (i8 1), ptr %p"),
        "longer than the limit of 65536",
    ),
    "deep templates": (
        calling(mangle("lsc_fence", "1aI" * 5000 + "i" + "E" * 5000))
        .replace("v()", "v(<1 x i16> undef)", 1)
        .replace("v()", "v(<1 x i16>)"),
        "deeper than the limit of 256",
    ),
    "crash inside LLVM": (
        f"@g = external global {'[1 x ' * 200000}i8{']' * 200000}\n",
        "LLVM could not process this input",
    ),
}


def capped():
    resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))
    resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
    resource.setrlimit(resource.RLIMIT_STACK, (8 << 20, 8 << 20))


def refusal(source, output, *options, **how):
    output.write_text("earlier work")
    done = esimd_lower(source, "-o", output, *options, status=1, **{"preexec_fn": capped, **how})
    assert done.stderr.count("error:") == 1 and "Traceback" not in done.stderr and not done.stdout
    assert output.read_text() == "earlier work"
    assert not list(output.parent.glob(".*"))
    return done.stderr


@pytest.mark.parametrize("case", CASES)
def test_refusal(case, tmp_path):
    content, expected = CASES[case]
    content = content() if callable(content) else content
    source = tmp_path / "in put.ll"
    source.write_bytes(content if isinstance(content, bytes) else content.encode())
    message = refusal(source, tmp_path / "out.ll")
    assert message.startswith(f"{source}: error: ") and expected in message


def test_a_file_past_the_limit_is_not_read(tmp_path):
    with open(tmp_path / "in.ll", "wb") as sparse:
        sparse.truncate(3 << 30)
    assert "larger than the limit of 1024 MiB" in refusal(tmp_path / "in.ll", tmp_path / "out.ll")


def test_a_missing_file(tmp_path):
    assert "in.ll: error: cannot read it: No such file" in refusal(tmp_path / "in.ll", tmp_path / "out.ll")


def test_a_write_that_fails_half_way(tmp_path):
    (tmp_path / "in.ll").write_text(GOOD)
    message = refusal(
        tmp_path / "in.ll",
        tmp_path / "out.ll",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)),
    )
    assert "out.ll: error: cannot write it: File too large" in message


def test_an_undefined_function_is_named_before_the_back_end_runs(tmp_path):
    (tmp_path / "in.ll").write_text(calling("_Z7missingv"))
    message = refusal(tmp_path / "in.ll", tmp_path / "out.bin", "--device=dg2", preexec_fn=None)
    assert f"{HERE}'missing()' is used but not defined" in message


def test_unlowered_code_never_reaches_the_back_end(tmp_path):
    (tmp_path / "in.ll").write_text(GOOD)
    assert "'Blur' has not been lowered" in refusal(
        tmp_path / "in.ll", tmp_path / "out.spv", "--passes=clean-up"
    )
