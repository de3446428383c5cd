"""What the benchmark's kernels execute as machine code."""

import collections
import json
import tempfile
from typing import NamedTuple

from support.building import ROOT, command, compile_object, link, run

SOURCE = ROOT / "benchmarks/gpu/kernels.cpp"
FLAGS = ("-O3", "-ffast-math", "-w")


class Executed(NamedTuple):
    instructions: collections.Counter
    messages: collections.Counter
    """Both by kernel."""
    checksums: list[float]


def program(*options, driver="esimd-c++"):
    return link(compile_object(SOURCE, *FLAGS), *FLAGS, *options, driver=driver)


def executed(linked, device="bmg", width=4096, offset=0):
    with tempfile.TemporaryDirectory() as folder:
        profile = f"{folder}/profile.json"
        done = run(
            command("esimd-run"),
            "--binary",
            f"--device={device}",
            f"--profile={profile}",
            linked.executable,
            width,
            offset,
        )
        with open(profile) as file:
            lines = json.load(file)["lines"]
    found = Executed(collections.Counter(), collections.Counter(), list(map(float, done.stdout.split())))
    for line in lines:
        found.instructions[line["kernel"]] += line["instructions"]
        found.messages[line["kernel"]] += line["messages"]
    return found
