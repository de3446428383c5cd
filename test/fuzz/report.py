"""A failure as a C++ program that says how to build and run it."""

from textwrap import indent

from fuzz.program import lone_source, source_flags


def report(case, failure, configuration):
    kernel = case.kernel
    compiler = "esimd-c++" if configuration.ours else "icpx -fsycl"
    header = [
        f"Seed {kernel.seed}, {configuration}: {failure.kind}: {failure.detail}",
        f"scripts/fuzz --seed {kernel.seed} --kernels 1 --configuration {configuration}",
        " ".join(
            [
                compiler,
                *configuration.link_options(kernel.device),
                *configuration.flags,
                *configuration.splitting,
                *source_flags([kernel]),
                "failure.cpp -o failure",
            ]
        ),
        " ".join(["esimd-run", *configuration.run_options(kernel.device), "./failure"]),
    ]
    return indent("\n".join(header), "// ") + "\n" + lone_source(kernel, failure.wrong_byte)
