"""Compiling a source's kernels as `esimd-c++` does, without the host code."""

import base64
import json
import os
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from esimd_lower._driver import compiler, export
from esimd_lower._driver.command_key import command_key
from esimd_lower._driver.declarations import CppType, Declaration, DeclaredKernel, declared_kernels
from esimd_lower._driver.properties import EXPORTS, IMPORTS, Properties
from esimd_lower._driver.settings import EXPORT_VARIABLE
from esimd_lower._errors import LoweringError
from esimd_lower._ir import Module
from esimd_lower._tools import cache, process, spirv, toolchain
from esimd_lower._tools.files import decode_output


class Image(NamedTuple):
    spirv: bytes
    properties: Properties
    entry_points: list[str]
    has_esimd_code: bool


class Compiled(NamedTuple):
    header: str
    images: list[Image]
    declarations: dict[str, DeclaredKernel]


def compile_source(source: Path, flags: Sequence[str]) -> Compiled:
    # Debug info gives the arguments' names and types, and findings their lines. Alone it would imply -O0.
    arguments = ["-O2", *flags, "-g", os.fspath(source.absolute())]
    if not (entry := _key(arguments)):
        return _unpack(_compile(arguments))
    return _unpack(
        cache.cached("programs", entry, lambda: _compile(arguments), lambda: _key(arguments) == entry)
    )


def _key(arguments: list[str]) -> str | None:
    icpx = compiler.prepare(arguments)
    preprocessed = process.run([icpx.program, *icpx.arguments, "-fsycl-device-only", "-E", "-w"])
    command = command_key([*arguments, "-fsycl-link"])
    # Flags such as `-o` and `-M` take the text away.
    return cache.key(command, preprocessed) if command and preprocessed.startswith(b"# 1 ") else None


def _compile(arguments: list[str]) -> bytes:
    with tempfile.TemporaryDirectory(prefix="esimd-") as name:
        folder = Path(name)
        header = folder / "header.h"
        outputs = ["-fsycl-link", "-Xclang", f"-fsycl-int-header={header}", "-o", str(folder / "device.o")]
        driver = sys.executable, "-P", "-m", "esimd_lower._commands.cxx"
        process.run([*driver, *arguments, *outputs], env=os.environ | {EXPORT_VARIABLE: name}, name="icpx")
        if not (header.exists() and (folder / export.INDEX).exists()):
            raise LoweringError("these flags keep icpx from linking the device code")
        images = export.read_export(folder)
        packed = [
            image._replace(code=base64.b64encode(_translate(image, images, folder)).decode())
            for image in images
            if image.entry_points
        ]
        declarations = declared_kernels(Module.parse((folder / export.UNLOWERED).read_bytes()).listing)
        return json.dumps([decode_output(header.read_bytes()), packed, declarations]).encode()


def _translate(image: export.ExportedImage, images: list[export.ExportedImage], folder: Path) -> bytes:
    """SPIR-V for the image with what it imports, which the SYCL runtime would link in when it loads it."""
    parts = [image]
    for part in parts:
        for symbol in Properties(part.properties, part.code).names(IMPORTS):
            # Of the two bfloat16 libraries, the first is the one that runs on any device.
            exporters = (im for im in images if symbol in Properties(im.properties, im.code).names(EXPORTS))
            if (exporter := next(exporters, None)) and exporter not in parts:
                parts.append(exporter)
    files = [folder / part.code for part in parts]
    link: process.Command = [
        toolchain.dpcpp_tool("llvm-link"),
        "--suppress-warnings",
        "-only-needed",
        *files,
        "-o",
        "-",
    ]
    return spirv.translate(process.run(link) if len(files) > 1 else files[0].read_bytes())


def _unpack(data: bytes) -> Compiled:
    header, images, declarations = json.loads(data)
    return Compiled(
        header,
        [
            Image(base64.b64decode(code), Properties(text, "properties"), *rest)
            for code, text, *rest in images
        ],
        {
            kernel: DeclaredKernel(
                [Declaration(name, CppType(*type), const) for name, type, const in listed], axes
            )
            for kernel, (listed, axes) in declarations.items()
        },
    )
