"""Print docs/intrinsics.md. A test fails when that page is out of date."""

from collections.abc import Iterable

from esimd_lower.passes.rules import REFUSED, RESERVATIONS, RULES_OF_2025, arithmetic, older
from esimd_lower.passes.rules.rule import Rule

_INTRODUCTION = """\
# Supported intrinsics

Generated from the tables in `esimd_lower/passes/rules/` by `python scripts/list_intrinsics.py`.
Names lack their `__esimd_` and `llvm.genx.`. An argument called `mask` reaches GenX compared with zero.
They run on the CPU, but for [three forms of biased rounding](running.md#what-is-refused).
"""


def _table(title: str, header: str, rows: Iterable[str]) -> str:
    rule = "|".join("---" for _ in header.split("|"))
    return "\n".join(
        [f"\n## {title}\n", f"| {header} |", f"|{rule}|", *(f"| {row} |" for row in sorted(rows)), ""]
    )


def _row(rule: Rule) -> str:
    becomes = ", ".join(f"`{stem}`" for stem in rule.stems) or (rule.lowers_to.__doc__ or "").rstrip(".")
    return f"`{rule.name}({', '.join(rule.args.split())})` | {becomes}"


def page() -> str:
    columns = "Intrinsic | Becomes"
    return "".join(
        [
            _INTRODUCTION,
            _table("DPC++ 2025.3", columns, map(_row, RULES_OF_2025)),
            _table("New in DPC++ 2026", columns, map(_row, arithmetic.SINCE_2026)),
            _table(
                "Reservations",
                "Intrinsic | Resolved by",
                (f"`{n}` | `{by}`" for n, by in RESERVATIONS.items()),
            ),
            _table("Refused", "Intrinsic | Reason", (f"`{name}` | {why}" for name, why in REFUSED.items())),
            _table("Older front ends", columns, map(_row, older.RULES)),
        ]
    )


if __name__ == "__main__":
    print(page(), end="")
