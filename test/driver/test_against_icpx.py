"""What esimd-c++ links, beside what icpx links from the same object."""

import functools
from statistics import geometric_mean

import pytest

from driver.helpers import INPUTS, SLIM
from esimd_lower._ir import Module
from support.backend import compare, compile_images
from support.building import CORPUS, command, compile_object, link, run
from support.images import embedded_images, listing_of

pytestmark = pytest.mark.slow

DRIVERS = ("esimd-c++", "icpx")


def link_with_both(object_file, *flags):
    return [link(object_file, *flags, "-save-temps=obj", driver=driver) for driver in DRIVERS]


def properties(linked):
    """Each image's entry points and properties, by the name of its file."""
    files = [path for path in linked.executable.parent.iterdir() if path.suffix in (".prop", ".sym")]
    assert files
    return {path.name: path.read_text() for path in files}


@functools.cache
def size_ratios(program):
    """Of untuned code. Tuned code is longer, but has the same interface and no new spills."""
    both = link_with_both(program.object(), *program.flags)
    untuned = link(program.object(), *program.flags, "--esimd-no-tuning", driver="esimd-c++")
    tuned, theirs, ours = (compile_images(linked.images, program.device) for linked in (*both, untuned))
    compare(tuned, theirs, worst=float("inf"))
    return compare(ours, theirs)


def callee_of(linked):
    (image,) = linked.executable.parent.glob("*_0.bc")
    functions = Module.parse(image.read_bytes()).listing.definitions()
    return next(function for function in functions if function.attribute("VCStackCall") is not None)


def test_an_invoke_simd_callee_keeps_its_uniform_pointer():
    """Intel's lowering makes a vector of it, although the caller still passes the pointer."""
    program = CORPUS["invoke_simd_scan"]
    ours, theirs = map(callee_of, link_with_both(program.object(), *program.flags))
    assert ours.parameters[1].type == "ptr addrspace(4)"
    assert ours.mentions("load <16 x float>")
    assert theirs.parameters[1].type == "<16 x float>"
    assert not theirs.mentions("load ")


@pytest.mark.parametrize("program", CORPUS.values(), ids=str)
def test_a_corpus_program_has_the_same_interface_and_properties(program):
    ours, theirs = link_with_both(program.object(), *program.flags)
    assert properties(ours) == properties(theirs)
    assert set(embedded_images(ours.executable)) == {image.read_bytes() for image in ours.images}
    assert size_ratios(program)


def test_the_corpus_is_no_larger():
    assert (
        geometric_mean(ratio for program in CORPUS.values() for ratio in size_ratios(program).values()) <= 1
    )


@pytest.mark.parametrize(
    "flags",
    [
        "",
        "-fsycl-device-code-split=per_kernel",
        "-fno-sycl-device-code-split-esimd",
        "-fno-sycl-device-code-split-esimd -fsycl-device-code-split=off",
        "-fsycl-allow-device-image-dependencies",
    ],
)
def test_properties_that_depend_on_lowering(flags):
    ours, theirs = link_with_both(compile_object(INPUTS / "hard_images.cpp"), *flags.split())
    assert properties(ours) == properties(theirs)


@pytest.mark.parametrize("flags", ["", "-fsycl-allow-device-image-dependencies"])
def test_exported_and_imported_functions(flags):
    library = compile_object(INPUTS / "exported.cpp", *SLIM, "-fPIC")
    ours, theirs = link_with_both(library, "-shared", *flags.split())
    assert properties(ours) == properties(theirs)
    assert any("second_of" in text for text in properties(ours).values()) == bool(flags)


def test_without_widening_the_messages_are_intels():
    def messages(linked):
        listings = (listing_of(image.read_bytes()) for image in linked.images)
        names = (name for listing in listings for name in listing.functions)
        return {name for name in names if any(word in name for word in (".oword.", ".scatter", ".gather"))}

    program = CORPUS["odd_block_copy"]
    ours, theirs = link_with_both(program.object(), *program.flags)
    plain = link(program.object(), *program.flags, "--esimd-no-widen-messages", driver="esimd-c++")
    assert messages(plain) == messages(theirs) != messages(ours)


def test_a_named_device_gets_shorter_code_and_refusals():
    def instructions(*options):
        linked = link(program.object(), *program.flags, *options, driver="esimd-c++")
        return sum(kernel.instructions for kernel in compile_images(linked.images, "dg2").values())

    program = CORPUS["byte_stream"]
    assert instructions("--esimd-device=A770") < 0.9 * instructions()
    given = command("esimd-c++"), CORPUS["named_barriers"].object(), "-o", "/dev/null"
    assert "which dg2 lacks" in run(*given, "--esimd-device=dg2", status=1).stderr
    assert "unknown device 'dg3'" in run(*given, "--esimd-device=dg3", status=2).stderr


def test_only_the_ordinary_image_imports_the_bfloat16_library():
    ours, theirs = link_with_both(compile_object(INPUTS / "hard_images.cpp"))
    importers = [name for name, text in properties(ours).items() if "imported symbols" in text]
    assert ["_esimd_" in name for name in importers] == [False]
    scalar = [
        {data for data in embedded_images(linked.executable) if b"vector_compute" not in data}
        for linked in (ours, theirs)
    ]
    assert len(scalar[0]) == 3  # with the library's two forms
    assert scalar[0] == scalar[1]
    run(command("esimd-run"), ours.executable)
