"""A build by the jobs that icpx plans. If anything goes wrong with it, icpx is left to say what."""

import gc
import importlib
import os
from collections.abc import Callable, Mapping, Sequence

from esimd_lower._driver import jobs
from esimd_lower._driver.compiler import Invocation
from esimd_lower._driver.compiles import (
    HEADER,
    INCLUDED_HEADER,
    Compile,
    DeviceCompile,
    HostCompile,
    is_compile,
)
from esimd_lower._driver.headers.making import make_later
from esimd_lower._driver.jobs import Job
from esimd_lower._driver.plan import Command, Plan, read_plan
from esimd_lower._tools import cache, streams

_UNSUITED = "unsuited"
"""The kind of a mark in the cache, for a compile that works only when it is plain."""


class _OwnJob(Job):
    """Python is loaded already, so ours need no stand-in."""

    def work(self) -> None:
        from esimd_lower._driver.for_each import for_each
        from esimd_lower._driver.post_link import post_link

        os.environ.update(self.environment)
        gc.disable()  # the process is short-lived, and each collection would walk every instruction
        command = Command(self.command)
        for_each(command) if command.tool == "llvm-foreach" else post_link(list(command[1:]))


def build(icpx: Invocation, folder: str, plainly: Callable[[], int]) -> int:
    """`plainly` runs icpx itself, and gives its status."""
    if not (plan := read_plan(icpx, folder)):
        return plainly()
    mark = cache.key(os.getcwd(), *icpx.arguments)
    uses_cache = icpx.settings.header_cache and cache.find(_UNSUITED, mark) is None
    planned = _jobs(plan, icpx.environment, uses_cache)
    compiles = [job for job in planned if isinstance(job, Compile)]
    links = any(command.tool == "sycl-post-link" for command in plan.commands)
    failed = jobs.run(
        planned, lambda: links and compiles and importlib.import_module("esimd_lower._driver.lowering")
    )
    is_whole = all(job.has_whole_header() for job in compiles if isinstance(job, HostCompile))
    if failed or not is_whole:
        status = plainly()
        if (
            not status
            and isinstance(failed, Compile)
            and failed.prefix_file
            and (is_whole or isinstance(failed, DeviceCompile))
        ):
            cache.store(_UNSUITED, mark, b"")
    else:
        status = 0
        streams.write_errors(plan.warnings)
        for job in compiles:
            if isinstance(job, HostCompile):
                job.order_dependencies()
            elif isinstance(job, DeviceCompile) and job.is_precompiled and icpx.settings.verbose:
                streams.write_errors(f"esimd-c++: using precompiled headers for {job.planned[-1]}\n")
        for output, errors in (job.printed() for job in planned):
            streams.write_errors(errors)
            if output:
                streams.write_out(output)
    if status >= 0:
        make_later(
            [job.precompiled for job in compiles if job.precompiled and job.precompiled.is_wanted],
            icpx.environment,
        )
    return status


def _jobs(plan: Plan, environment: Mapping[str, str], uses_cache: bool) -> Sequence[Job]:
    found: list[Job] = []
    for command, needs in zip(plan.commands, plan.needs, strict=True):
        earlier = [found[place] for place in needs]
        header = command.value(INCLUDED_HEADER)
        writers = [job for job in found if header and Command(job.command).value(HEADER) == header]
        if is_compile(command) and "-fsycl-is-device" in command:
            job: Job = DeviceCompile(command, environment, uses_cache)
        elif is_compile(command) and len(writers) == 1 and isinstance(writers[0], DeviceCompile):
            job = HostCompile(command, environment, uses_cache, writers[0])
        else:
            job = (_OwnJob if command.tool in ("sycl-post-link", "llvm-foreach") else Job)(
                command, environment
            )
        job.needs = earlier
        found.append(job)
    return found
