"""Errors and warnings that a user can act on."""


class LoweringError(Exception):
    """Bad input, or something that cannot be done. `str()` gives it in a compiler's format."""

    def __init__(
        self,
        message: str,
        *,
        file: str | None = None,
        kernel: str | None = None,
        location: str | None = None,
        note: str | None = None,
    ) -> None:
        super().__init__(message)
        self.message = message
        self.file = file
        """The input being processed."""
        self.kernel = kernel
        """The readable name of the kernel."""
        self.location = location
        """`file.cpp:LINE` in the user's source."""
        self.note = note
        """What to do about it."""

    def __str__(self) -> str:
        prefix = f"{self.file}: " if self.file else ""
        kernel = f"in kernel '{self.kernel}'" if self.kernel else ""
        location = f"at {self.location}" if self.location else ""
        where = " ".join(filter(None, (kernel, location)))
        note = f"\nnote: {self.note}" if self.note else ""
        return f"{prefix}error: {where + ': ' if where else ''}{self.message}{note}"


class InvalidIRError(LoweringError):
    """LLVM's parser or verifier has rejected a module."""


class BackEndError(LoweringError):
    """The GPU's compiler has failed on a program's code."""


class LoweringWarning(UserWarning):
    """The input was lowered, but something about it deserves a look."""


def require(condition: object, problem: str) -> None:
    if not condition:
        raise LoweringError(problem)
