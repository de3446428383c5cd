"""Stands in for `sycl-post-link`: runs the real one without `-lower-esimd`, then lowers its images."""

import functools
import tempfile
from pathlib import Path

from esimd_lower._driver import (
    diagnostics,
    large_registers,
    response_files,
    saved_kernels,
    splitting,
    targets,
)
from esimd_lower._driver.export import export_images
from esimd_lower._driver.file_table import ImageFiles, read_table, write_table
from esimd_lower._driver.images import Image, lower_image
from esimd_lower._driver.post_link_command import PostLinkCommand, Table
from esimd_lower._driver.properties import Properties
from esimd_lower._driver.settings import Settings
from esimd_lower._errors import LoweringError
from esimd_lower._genx.intrinsics import INVOKE_SIMD
from esimd_lower._tools import parallel, process, toolchain
from esimd_lower.passes.options import Options


def post_link(arguments: list[str]) -> None:
    command = PostLinkCommand(response_files.expand(arguments))
    settings = Settings.from_environment()
    tool = toolchain.dpcpp_tool("sycl-post-link")
    if not command.lowers_esimd:  # OpenMP offloading uses the tool too
        process.run_attached([tool, *arguments])
        return
    if not command.writes_tables:
        raise LoweringError("cannot lower ESIMD code when sycl-post-link writes no file table")
    if settings.kernels:
        kept = ["-split=kernel", *command.without("lower-esimd", "split")]
    else:
        kept = command.without("lower-esimd")
    with tempfile.TemporaryDirectory(prefix="esimd-") as folder:
        process.run_attached([tool, *kept[:-1], _prepared(command.input, Path(folder))])
    if errors := list({str(error): error for error in _lower_images(command, settings)}.values()):
        for error in errors[:-1]:
            diagnostics.report(error)
        raise diagnostics.located(errors[-1])


def _prepared(given: Path, folder: Path) -> Path:
    """The tool's input, changed where that makes it work, or much faster."""
    bitcode = given.read_bytes()
    invokes = INVOKE_SIMD.encode() in bitcode
    if not invokes and not (b"__esimd_" in bitcode and b"Debug Info Version" in bitcode):
        return given
    from esimd_lower._driver.lowering import prepare_for_splitting

    try:
        (folder / given.name).write_bytes(prepare_for_splitting(bitcode))
    except LoweringError:  # ordinary code may use what our LLVM cannot hand back
        return given
    return folder / given.name


def _lower_images(command: PostLinkCommand, settings: Settings) -> list[LoweringError]:
    """Replace each image that holds ESIMD code by its lowered form. All are tried, to report all errors."""
    if command.may_split and not settings.export:
        _split_by_kernel(command)
    # Tables for several targets may share an image.
    listed = list(dict.fromkeys(files for table in command.tables for files in read_table(table.path)))
    table = command.tables[0] if len(command.tables) == 1 else None
    options = Options(
        accessors=command.accessors,
        device=_device(command, table, settings) if table else None,
        honor_noinline=not command.splits_esimd,
        widen_messages=settings.widen_messages,
        kernels_only=command.keeps_only_kernels,
        no_workarounds=tuple(settings.no_workarounds),
        no_tunings=tuple(settings.no_tunings),
    )
    work = functools.partial(_lower, command=command, options=options, settings=settings)
    outcomes = parallel.map_in_processes(work, listed)
    images = [outcome for outcome in outcomes if isinstance(outcome, Image)]
    errors = [outcome for outcome in outcomes if isinstance(outcome, LoweringError)]
    if errors:
        return errors
    if settings.kernels:
        target = (table and table.target) or ("ahead-of-time" if command.is_ahead_of_time else "")
        images = saved_kernels.exchange(images, Path(settings.kernels, target), options, settings)
    for image in images:
        image.write()
        if image.properties.is_esimd_image and image.properties.has_large_registers:
            large_registers.request(image.lowered.names)
    if settings.export:
        export_images(Path(settings.export), command.input, listed, {image.files for image in images})
    return []


def _split_by_kernel(command: PostLinkCommand) -> None:
    least = 2 if command.is_ahead_of_time else splitting.LEAST_FOR_SPIRV
    split = functools.cache(lambda files: splitting.by_kernel(files, least))
    for table in command.tables:
        listed = read_table(table.path)
        if (parts := [part for files in listed for part in split(files)]) != listed:
            write_table(table.path, parts)


def _device(command: PostLinkCommand, table: Table, settings: Settings) -> str | None:
    if table.target:
        return targets.device_of(table.target)
    return settings.backend_device if command.is_ahead_of_time else settings.device


def _lower(
    files: ImageFiles, command: PostLinkCommand, options: Options, settings: Settings
) -> Image | LoweringError | None:
    properties = Properties.read(files.properties)
    # Without -split-esimd, an image may mix both kinds of code, and then only its IR says so.
    if command.splits_esimd and files.properties and not properties.is_esimd_image:
        return None
    try:
        lowered = lower_image(files, options, settings)
    except LoweringError as error:
        return error
    return Image(files, properties, lowered) if lowered else None
