"""One HTML file that needs no network. Its script draws only the kernel that is picked."""

from collections.abc import Sequence
from pathlib import Path

import jinja2
import pygments
from pygments.formatters import HtmlFormatter
from pygments.lexers import get_lexer_by_name

from esimd_lower._errors import LoweringError
from esimd_lower._findings.kernel_names import shortened
from esimd_lower._inspect.figures import MEASURES, Kernel
from esimd_lower._inspect.text import differences
from esimd_lower._tools.files import MAX_FILE_BYTES, read_text


def _highlighted(path: str) -> list[str]:
    """As HTML, a string for each line. Nothing if the source has moved."""
    try:
        text = read_text(path, MAX_FILE_BYTES)
    except LoweringError:
        return []
    return pygments.highlight(
        text, get_lexer_by_name("cpp", stripnl=False), HtmlFormatter(nowrap=True)
    ).split("\n")


def as_html(title: str, kernels: Sequence[Kernel], others: Sequence[Kernel] | None) -> str:
    files = list(dict.fromkeys(line.file for kernel in kernels for line in kernel.lines))
    numbers = {file: number for number, file in enumerate(files)}
    data = {
        "measures": list(MEASURES.items()),
        "files": [{"path": file, "lines": _highlighted(file)} for file in files],
        "diff": None if others is None else differences(kernels, others),
        "kernels": [
            kernel.record()
            | {
                "short": shortened(kernel.name),
                "steps": [
                    [
                        step.text,
                        step.place and f"{numbers[step.place.file]}:{step.place.line}",
                        step.pressure,
                        step.label,
                    ]
                    for step in kernel.steps
                ],
            }
            for kernel in kernels
        ],
    }
    light, dark = (
        HtmlFormatter(style=name).get_token_style_defs(".code")  # type: ignore[no-untyped-call]
        for name in ("xcode", "github-dark")
    )
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("page")), autoescape=True
    )
    return templates.get_template("page.html").render(title=title, data=data, light=light, dark=dark)
