"""Reading integration headers and binding their kernels. Hypothesis is seeded, so runs repeat."""

import inspect
import json
import resource
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from esimd_lower._ir import Module
from esimd_lower._tools import toolchain
from esimd_runtime import KernelInfo, LoweringError, Parameter, bind, read_header
from esimd_runtime._header import MAX_HEADER_BYTES, parse_header
from support.building import run, stored

SOURCE = Path(__file__).parent / "Inputs/every_kind.cpp"
seeded = settings(derandomize=True, deadline=None, database=None, max_examples=200)


@pytest.fixture(scope="module")
def header():
    def build(folder):
        folder.mkdir(exist_ok=True)
        flags = ["-fsycl", "-fsycl-device-only", "-w", "-Xclang", f"-fsycl-int-header={folder / 'header.h'}"]
        run(toolchain.icpx(), *flags, SOURCE, "-o", folder / "device.bc")

    return stored("front-end", [SOURCE.read_text(), inspect.getsource(build)], build) / "header.h"


def command(*arguments, **options):
    return run(sys.executable, "-m", "esimd_runtime", *arguments, **options)


@pytest.mark.slow
def test_the_command_lists_every_argument(header):
    kernels = json.loads(command(header).stdout)
    assert {tuple(kernel) for kernel in kernels} == {("name", "is_esimd", "arguments")}
    listed = {k["name"]: (k["is_esimd"], [a["size"] or a["kind"] for a in k["arguments"]]) for k in kernels}
    assert listed["_ZTS9Accessors"] == (False, ["buffer", 8, 8, 8, "buffer", 24, 24, 24, "local", 16, 16, 16])
    assert listed["_ZTS15VectorAccessors"] == (True, ["buffer", "buffer", "local"])
    stream = [*3 * ["buffer", 8, 8, 8], 8]
    assert listed["_ZTS7Handles"] == (False, [*stream, "sampler", "image", "specialization_constants"])
    assert listed[kernels[0]["name"]] == (False, ["pointer", "local"])


@pytest.mark.slow
def test_the_binder_agrees_with_the_front_end(header):
    listing = Module.parse(header.with_name("device.bc").read_bytes()).listing
    kernels = read_header(header)
    assert {kernel.name for kernel in kernels} == {kernel.name for kernel in listing.kernels()}
    for kernel in kernels:
        compiled = listing.functions[kernel.name]
        dead = listing.metadata.integers(compiled.attachment("sycl_kernel_omit_args"))
        assert len(bind(kernel)) == len(dead)
        assert sum(argument.index is not None for argument in bind(kernel, dead)) == len(compiled.parameters)


@pytest.mark.slow
def test_the_command_marks_dead_arguments(header, tmp_path):
    (tmp_path / "image.prop").write_text("[SYCL/kernel param opt]\n_ZTS15VectorAccessors=2|DAAAAAAAAAgA\n")
    kernels = json.loads(command(header, "--properties", tmp_path / "image.prop").stdout)
    (vector,) = (kernel for kernel in kernels if kernel["is_esimd"])
    assert [argument["index"] for argument in vector["arguments"]] == [0, None, 1]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-32", "latin-1"])
@pytest.mark.parametrize("line_end", ["\r\n", " \t\n", "\r"])
@pytest.mark.slow
def test_a_header_reads_the_same_after_an_editor(header, tmp_path, encoding, line_end):
    text = '/* é "kernel_names[] = {" */ // it\'s isESIMD() { return 1; }\n' + header.read_text()
    (tmp_path / "saved.h").write_bytes(text.rstrip().replace("\n", line_end).encode(encoding))
    assert read_header(tmp_path / "saved.h") == read_header(header)


@pytest.mark.slow
def test_a_source_without_kernels_gives_an_empty_list(tmp_path):
    (tmp_path / "empty.cpp").write_text("int unused;")
    flags = ["-fsycl", "-fsycl-device-only", "-Xclang", "-fsycl-int-header=empty.h"]
    run(toolchain.icpx(), *flags, "empty.cpp", cwd=tmp_path)
    assert json.loads(command(tmp_path / "empty.h").stdout) == []


def render(kernels, space=" "):
    """The parts of a header that matter, as the front end spells them."""
    lines = ["kernel_names[] = {", *(f'"{kernel.name}",' for kernel in kernels), '"", };']
    lines.append("kernel_signatures[] = {")
    for p in (parameter for kernel in kernels for parameter in kernel.parameters):
        lines.append(f"{{ kernel_param_kind_t::kind_{p.kind}, {p.info}, {p.offset} }},")
    lines.append("{ kernel_param_kind_t::kind_invalid, -987654321, -987654321 }, };")
    first = 0
    for kernel in kernels:
        lines += [
            f'template <> struct KernelInfo<K> {{ getName() {{ return "{kernel.name}"; }}',
            f"getNumParams() {{ return {len(kernel.parameters)}; }}",
            f"getParamDesc(unsigned i) {{ return kernel_signatures[i+{first}]; }}",
            f"isESIMD() {{ return {int(kernel.is_esimd)}; }} }};",
        ]
        first += len(kernel.parameters)
    return space.join(lines)


parameters = st.builds(
    Parameter,
    st.sampled_from(["accessor", "std_layout", "pointer"]),
    st.integers(0, 9999),
    st.integers(0, 999),
)
kernel_lists = st.lists(
    st.builds(KernelInfo, st.text("_Zé/* ';}", min_size=1), st.booleans(), st.lists(parameters).map(tuple)),
    unique_by=lambda kernel: kernel.name,
    max_size=5,
)


@seeded
@given(kernel_lists, st.sampled_from(["\n", "\n\n\t", ' /* " */ ', " // };\n"]))
def test_any_kernels_are_read_back(kernels, space):
    assert parse_header(render(kernels, space)) == kernels


@seeded
@given(st.data())
@pytest.mark.slow
def test_a_cut_off_header_is_refused_or_loses_nothing(header, data):
    text = header.read_text()
    try:
        assert parse_header(text[: data.draw(st.integers(1, len(text)))]) == parse_header(text)
    except LoweringError as error:
        assert "integration header" in error.message


@seeded
@given(st.data())
@pytest.mark.slow
def test_a_damaged_header_is_bound_or_refused(header, data):
    text = header.read_text()
    start = data.draw(st.integers(0, len(text)))
    noise = data.draw(st.text('"\\/*{};,-9\n', max_size=6) | st.just("9" * 5000))
    try:
        kernels = parse_header(text[:start] + noise + text[start + data.draw(st.integers(0, 40)) :])
        assert all(len(bind(kernel)) >= len(kernel.parameters) for kernel in kernels)
    except LoweringError as error:
        assert error.message


def one_kernel(*parameter):
    return render([KernelInfo("K", True, (Parameter(*parameter),))])


def cap_memory_and_time():
    resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30))
    resource.setrlimit(resource.RLIMIT_CPU, (30, 30))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        pytest.param(SOURCE.read_text(), "not a SYCL integration header", id="source"),
        pytest.param('/* "' * 500_000, "not a SYCL integration header", id="open comments"),
        pytest.param('"\\' * 500_000, "not a SYCL integration header", id="open strings"),
        pytest.param(one_kernel("hologram", 8, 0), "cannot bind a parameter of kind_hologram", id="kind"),
        pytest.param(one_kernel("accessor", 2018, 0), "accessor with target 2018", id="target"),
        pytest.param(one_kernel("pointer", 8, 0).replace("i+0", "i+1"), "more parameters than", id="index"),
        pytest.param(one_kernel("pointer", 8, 0).replace("isESIMD", "is"), "lacks isESIMD", id="flag"),
        pytest.param(None, "larger than the limit of 64 MiB", id="huge"),
    ],
)
def test_bad_input_exits_1_with_one_message(tmp_path, text, message):
    with open(tmp_path / "bad.h", "w") as stream:
        stream.write(text) if text else stream.truncate(MAX_HEADER_BYTES + 1)
    done = command("bad.h", cwd=tmp_path, status=1, preexec_fn=cap_memory_and_time)
    assert done.stderr.startswith("bad.h: error: ")
    assert message in done.stderr
    assert not done.stdout


def test_a_mask_of_another_length_is_refused():
    with pytest.raises(LoweringError, match="it has 4 arguments, but the dead-argument mask is for 1"):
        bind(KernelInfo("K", False, (Parameter("accessor", 4062, 0),)), [True])
