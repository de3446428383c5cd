"""What esimd-c++ links, beside what icpx links from the same object."""

import pytest

from driver.helpers import INPUTS
from support.backend import compare, compile_images, geometric_mean
from support.building import CORPUS, command, compile_object, link, run
from support.images import embedded_images

DRIVERS = ("esimd-c++", "icpx")


def link_with_both(object_file, *flags):
    return [link(object_file, *flags, "-save-temps=obj", driver=driver) for driver in DRIVERS]


def properties(linked):
    """Each image's entry points and properties, by the name of its file."""
    files = [path for path in linked.executable.parent.iterdir() if path.suffix in (".prop", ".sym")]
    assert files
    return {path.name: path.read_text() for path in files}


def size_ratios(program):
    ours, theirs = link_with_both(program.object(), *program.flags)
    return compare(compile_images(ours.images, program.device), compile_images(theirs.images, program.device))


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
