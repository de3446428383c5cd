"""What becomes of a listing's objects once LLVM has the module again. An edit of them would be lost."""

from collections.abc import Iterable
from typing import NoReturn


class StaleListingError(RuntimeError):
    """A bug in a pass. It must take `module.listing` anew after `run`, `inline`, `link` or `handle`."""


class _Expired:
    def _refuse(self, name: str, *_: object) -> NoReturn:
        raise StaleListingError(f"'{name}' was used on a part of a listing that LLVM has outdated")

    __getattribute__ = __setattr__ = _refuse


def expire(parts: Iterable[object]) -> None:
    for part in list(parts):
        vars(part).clear()
        part.__class__ = _Expired
