"""Random ordinary kernels, with divergence, sub-groups and local memory. All are right, and must be clean.

Each statement is drawn as its C++ and its meaning, which works on all the launch's work-items at once.
"""

import json
import os
import random
import subprocess
import tempfile
from pathlib import Path
from types import SimpleNamespace

import numpy as np

DEVICES = ("pvc", "dg2", "bmg", "lnl", "ptl")
VARIABLES, COUNTERS, INPUTS = 4, 4, 1024
WORK_ITEM, SUB_GROUP, GROUP = range(3)
"""Who is sure to take the same way."""

_U32 = np.uint32
_INPUT = np.arange(INPUTS, dtype=_U32) * _U32(2654435761)
_OPERATORS = {"+": np.add, "-": np.subtract, "*": np.multiply, "^": np.bitwise_xor, "|": np.bitwise_or}
_FOLDS = {
    "plus": (np.add, 0),
    "multiplies": (np.multiply, 1),
    "maximum": (np.maximum, 0),
    "minimum": (np.minimum, 2**32 - 1),
    "bit_xor": (np.bitwise_xor, 0),
    "bit_and": (np.bitwise_and, 2**32 - 1),
}
_FORMS = {  # of one operand, through other types
    "uint32_t(float($ & 0xFFF) * 3.0f + 1.0f)": lambda x: (x & 0xFFF) * 3 + 1,
    "uint32_t(float(sycl::half($ & 31) * sycl::half(2)))": lambda x: (x & 31) * 2,
    "uint32_t(float(bfloat16(float($ & 127))))": lambda x: x & 127,
    "uint32_t(sycl::floor(sycl::sqrt(float($ & 0xFF) + 0.5f)))": lambda x: np.sqrt((x & 0xFF) + 0.5).astype(
        _U32
    ),
    "(sycl::uint4($) * sycl::uint4(1, 2, 3, 4))[2]": lambda x: x * 3,
    "sycl::max(sycl::marray<uint32_t, 3>($), 77u)[1]": lambda x: np.maximum(x, 77),
    "sycl::rotate($, 9u)": lambda x: x << 9 | x >> 23,
    f"in[$ % {INPUTS}]": lambda x: _INPUT[x % INPUTS],
    "($ >> 7)": lambda x: x >> 7,
}
_PRELUDE = f"""#include <cstdio>
#include <sycl/ext/oneapi/experimental/ballot_group.hpp>
#include <sycl/sycl.hpp>
using sycl::ext::oneapi::bfloat16;
template <int Seed> class Kernel;
template <sycl::memory_scope Scope> using Atomic = sycl::atomic_ref<uint32_t, sycl::memory_order::relaxed, Scope>;
template <class Launch> void run(sycl::queue &queue, FILE *file, int words, Launch launch) {{
  uint32_t *out = sycl::malloc_device<uint32_t>(words, queue), *in = sycl::malloc_shared<uint32_t>({INPUTS}, queue);
  for (uint32_t i = 0; i < {INPUTS}; ++i) in[i] = i * 2654435761u;
  std::vector<uint32_t> found(words);
  queue.memset(out, 0, 4 * {COUNTERS});
  queue.submit([&](sycl::handler &commands) {{ launch(commands, in, out); }});
  queue.copy(out, found.data(), words).wait();
  std::fwrite(found.data(), 4, words, file), std::fflush(file);
  sycl::free(out, queue), sycl::free(in, queue);
}}
"""


class Kernel:
    def __init__(self, seed):
        self.seed, self._random = seed, random.Random(f"ordinary {seed}")
        choice = self._random.choice
        self.lanes, self.groups, self.rows = choice((16, 32)), choice((1, 2, 5)), choice((1, 1, 2, 4))
        self.size = choice((4, 16, 32, 40, 64, 100, 256))
        self._has_accessor, self._names = choice((True, False)), 0
        self._text, self._meaning = self._block(GROUP, 3, self._random.randint(4, 9))

    @property
    def words(self):
        return COUNTERS + self.groups * self.size * VARIABLES

    def source(self):
        shape = f"{{{self.rows}, {self.size // self.rows * self.groups}}}, {{{self.rows}, {self.size // self.rows}}}"
        variable = f"auto &local = *sycl::ext::oneapi::group_local_memory_for_overwrite<uint32_t[{self.size}]>(group);"
        return f"""  run(queue, file, {self.words}, [](sycl::handler &commands, uint32_t *in, uint32_t *out) {{
{f"sycl::local_accessor<uint32_t> local({self.size}, commands);" * self._has_accessor}
commands.parallel_for<Kernel<{self.seed}>>(sycl::nd_range<2>({shape}),
    [=](sycl::nd_item<2> it) [[sycl::reqd_sub_group_size({self.lanes})]] {{
auto group = it.get_group();
auto team = it.get_sub_group();
{variable * (not self._has_accessor)}
uint32_t me = it.get_local_linear_id(), lane = team.get_local_linear_id(), lanes = team.get_local_linear_range();
uint32_t team_id = team.get_group_linear_id(), group_id = it.get_group(1);
uint32_t v[{VARIABLES}] = {{me, lane * 77 + group_id, in[me], 5}};
{self._text}
for (int i = 0; i < {VARIABLES}; ++i) out[{COUNTERS} + (group_id * {self.size} + me) * {VARIABLES} + i] = v[i];
}}); }});
"""

    def expected(self):
        group_id, me = np.divmod(np.arange(self.groups * self.size, dtype=_U32), self.size)
        team_id, lane = np.divmod(me, self.lanes)
        lanes = np.minimum(self.size - team_id * self.lanes, self.lanes)
        state = SimpleNamespace(me=me, lane=lane, lanes=lanes, team_id=team_id, group_id=group_id)
        state.v = np.array([me, lane * 77 + group_id, _INPUT[me], me * 0 + 5], _U32)
        state.counters = np.zeros(COUNTERS, _U32)
        self._meaning(state, np.ones(me.size, bool))
        return np.concatenate([state.counters, state.v.T.ravel()])

    def _value(self, alike=WORK_ITEM, depth=2):
        draw = self._random
        if depth and (kind := draw.random()) < 0.65:
            text, left = self._value(alike, depth - 1)
            if kind < 0.25:
                form = draw.choice(list(_FORMS))
                return form.replace("$", text), lambda state: _FORMS[form](left(state))
            sign, (other, right) = draw.choice(list(_OPERATORS)), self._value(alike, depth - 1)
            return f"({text} {sign} {other})", lambda state: _OPERATORS[sign](left(state), right(state))
        name = draw.choice([["v", "v", "v", "me", "lane"], ["team_id", "lanes"], ["group_id"]][alike] + [""])
        number = draw.randrange(VARIABLES if name else 2**32)
        if name == "v":
            return f"v[{number}]", lambda state: state.v[number].copy()
        return (
            name or f"{number}u",
            lambda state: getattr(state, name) if name else np.full_like(state.me, number),
        )

    def _block(self, alike, depth, count):
        kinds = [self._assignment, self._indexed, self._count] + [self._branch, self._loop] * (
            2 * bool(depth)
        )
        kinds += [self._exchange, self._shuffle, self._fold, self._fold, self._vote, self._by_parts] * (
            alike >= SUB_GROUP
        )
        kinds += [self._histogram] * (alike == GROUP)
        parts = [self._random.choice(kinds)(alike, depth) for _ in range(count)]
        return "\n".join(text for text, _ in parts), lambda *where: [run(*where) for _, run in parts]

    def _added(self, text, compute, before="", after=""):
        """A statement that adds a value to a variable."""
        target = self._random.randrange(VARIABLES)

        def run(state, mask):
            state.v[target] += np.where(mask, compute(state, mask), 0).astype(_U32)

        return f"{before}v[{target}] += uint32_t({text});{after}", run

    def _assignment(self, *_):
        text, value = self._value(depth=3)
        return self._added(text, lambda state, _: value(state))

    def _indexed(self, *_):
        text, index = self._value()
        return self._added(
            f"v[{text} % {VARIABLES}]",
            lambda state, _: state.v[index(state) % VARIABLES, np.arange(state.me.size)],
        )

    def _count(self, *_):
        (place, index), (text, value) = self._value(), self._value()
        return (
            f"Atomic<sycl::memory_scope::device>(out[{place} % {COUNTERS}]) += {text};",
            lambda state, mask: np.add.at(state.counters, index(state)[mask] % COUNTERS, value(state)[mask]),
        )

    def _branch(self, alike, depth):
        alike = self._random.randint(WORK_ITEM, alike)
        text, value = self._value(alike)
        (first, then), (second, otherwise) = (
            self._block(alike, depth - 1, self._random.randint(1, 2)) for _ in "ab"
        )

        def run(state, mask):
            is_taken = value(state) % 3 == 1
            then(state, mask & is_taken), otherwise(state, mask & ~is_taken)

        return f"if ({text} % 3 == 1) {{\n{first}\n}} else {{\n{second}\n}}", run

    def _loop(self, alike, depth):
        alike, self._names = self._random.randint(WORK_ITEM, alike), self._names + 1
        name, (count, trips), (text, value) = f"i{self._names}", self._value(alike), self._value(alike)
        body, inside = self._block(alike, depth - 1, self._random.randint(1, 3))

        def run(state, mask):
            total = trips(state) % 4
            for trip in range(3):
                inside(state, mask := mask & (trip < total))
                mask = mask & (value(state) % 5 != 0)

        return (
            f"for (int {name} = {count} % 4; {name} > 0; --{name}) {{\n{body}\nif ({text} % 5 == 0) break;\n}}",
            run,
        )

    def _scope(self, alike):
        """Its name, and for a state each work-item's number in it and its size."""
        if self._random.randint(SUB_GROUP, alike) == GROUP:
            return "group", lambda state: (state.me, self.size)
        return "team", lambda state: (state.lane, state.lanes)

    @staticmethod
    def _from(values, own, wanted):
        return values[np.arange(own.size) - own + wanted]

    def _exchange(self, alike, _):
        (scope, where), (text, value), (place, index) = self._scope(alike), self._value(), self._value()
        source = f"{place} % {self.size}" if scope == "group" else f"me - lane + {place} % lanes"
        barrier = f"sycl::group_barrier({scope});"

        def compute(state, _):
            own, size = where(state)
            return self._from(value(state), own, index(state) % size)

        return self._added(
            f"local[{source}]", compute, f"{barrier} local[me] = {text}; {barrier}\n", f" {barrier}"
        )

    def _histogram(self, *_):
        (text, value), barrier = self._value(), " sycl::group_barrier(group);\n"
        update = f"Atomic<sycl::memory_scope::work_group>(local[{text} % {self.size}])++;"

        def compute(state, _):
            return np.bincount(state.group_id * self.size + value(state) % self.size, minlength=state.me.size)

        return self._added(
            "local[me]", compute, f"{barrier}local[me] = 0;{barrier}{update}{barrier}", barrier
        )

    def _shuffle(self, *_):
        (text, value), (place, index), step = self._value(), self._value(), self._random.randint(1, 3)
        call, source = self._random.choice(
            [
                (
                    f"select_from_group(team, {text}, {place} % lanes)",
                    lambda state: index(state) % state.lanes,
                ),
                (f"permute_group_by_xor(team, {text}, {step})", lambda state: state.lane ^ step),
                (f"group_broadcast(team, {text}, {step})", lambda state: step),
                (
                    f"shift_group_left(team, {text}, {step}) * (lane + {step} < lanes)",
                    lambda state: state.lane + step,
                ),
                (
                    f"shift_group_right(team, {text}, {step}) * (lane >= {step})",
                    lambda state: state.lane - step,
                ),
            ]
        )
        return self._added(
            f"sycl::{call}",
            lambda state, _: (
                self._from(value(state), state.lane, source(state) % state.lanes)
                * (source(state) < state.lanes)
            ),
        )

    @staticmethod
    def _folded(values, keys, how, operation):
        combine, identity = _FOLDS[operation]
        found = np.empty_like(values)
        for key in np.unique(keys):
            totals = combine.accumulate(np.insert(values[keys == key], 0, identity), dtype=_U32)
            found[keys == key] = {
                "reduce": totals[-1],
                "inclusive_scan": totals[1:],
                "exclusive_scan": totals[:-1],
            }[how]
        return found

    def _fold(self, alike, _):
        (scope, where), (text, value) = self._scope(alike), self._value()
        how, operation = (
            self._random.choice(("reduce", "inclusive_scan", "exclusive_scan")),
            self._random.choice(list(_FOLDS)),
        )
        return self._added(
            f"sycl::{how}_over_group({scope}, {text}, sycl::{operation}<uint32_t>())",
            lambda state, _: self._folded(
                value(state), np.arange(state.me.size) - where(state)[0], how, operation
            ),
        )

    def _vote(self, alike, _):
        (scope, where), (text, value) = self._scope(alike), self._value()
        name, operation = self._random.choice((("any", "maximum"), ("all", "minimum")))

        def compute(state, _):
            votes = (value(state) % 16 == 3) ^ (name == "all")
            return self._folded(
                votes.astype(_U32), np.arange(state.me.size) - where(state)[0], "reduce", operation
            )

        return self._added(
            f"sycl::{name}_of_group({scope}, {text} % 16 {'!=' if name == 'all' else '=='} 3)", compute
        )

    def _by_parts(self, *_):
        (side, choice), (text, value) = self._value(), self._value()
        part = f"sycl::ext::oneapi::experimental::get_ballot_group(team, {side} % 2)"

        def compute(state, _):
            keys = 2 * (np.arange(state.me.size) - state.lane) + choice(state) % 2
            return self._folded(value(state), keys, "inclusive_scan", "plus")

        return self._added(
            f"sycl::inclusive_scan_over_group({part}, {text}, sycl::plus<uint32_t>())", compute
        )


def source_of(kernels):
    start = 'int main(int, char **arguments) {\n  sycl::queue queue{sycl::property::queue::in_order()};\n  FILE *file = std::fopen(arguments[1], "wb");\n'
    return _PRELUDE + start + "".join(kernel.source() for kernel in kernels) + "}\n"


def failures(kernels, commands, batch, scratch=None):
    """What is wrong with each, by seed. The batch chooses the device and how they are built."""
    flags = ["-O0"] if batch % 4 == 3 else ["-O2", *["-g"] * (batch % 2)]
    options = ["--check=all", f"--device={DEVICES[batch % len(DEVICES)]}", "--check-json=findings.json"]
    with tempfile.TemporaryDirectory(dir=scratch) as name:
        folder, found = Path(name), {}
        where = {"cwd": folder, "env": os.environ | ({"XDG_CACHE_HOME": str(scratch)} if scratch else {})}
        (folder / "kernels.cpp").write_text(source_of(kernels))
        build = [
            commands / "esimd-c++",
            "--esimd-no-header-cache",
            "-w",
            *flags,
            "-Xarch_host",
            "-O0",
            "kernels.cpp",
        ]
        subprocess.run(build, check=True, **where)
        done = subprocess.run(
            [commands / "esimd-run", *options, "./a.out", "out"], capture_output=True, text=True, **where
        )
        report, words = json.loads((folder / "findings.json").read_text()), np.fromfile(folder / "out", _U32)
    for kernel in kernels:
        own, words, name = words[: kernel.words], words[kernel.words :], f"Kernel<{kernel.seed}>"
        said = [
            item["message"] for item in report["findings"] if name in (item["kernel"], *item["other_kernels"])
        ]
        if own.size < kernel.words or name not in report["checked"]:
            found[kernel.seed] = f"it was not checked: {done.stderr[-300:]}"
        elif said or not np.array_equal(own, kernel.expected()):
            found[kernel.seed] = said[0] if said else "wrong value"
    return found
