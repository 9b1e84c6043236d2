"""The failures that a user can act on. Anything else is a fault of ours."""


class BisectPerfError(Exception):
    """A cause, and in `hint` the next step to take."""

    exit_status = 3

    def __init__(self, message: str, hint: str = "") -> None:
        super().__init__(message)
        self.hint = hint


class InputError(BisectPerfError):
    """The command, or a file that it names, is wrong."""

    exit_status = 2


class MissingImportError(InputError):
    """The reproducer needs a package that nothing asks for, so no other versions are worth trying."""


class UnreachableError(BisectPerfError):
    """An index, a repository or a cluster does not answer. It says nothing about any revision."""


class BuildError(BisectPerfError):
    """A revision or its dependencies cannot be resolved, built or installed."""


class WrongPythonError(BuildError):
    """The same may work on another Python."""


class MeasureError(BisectPerfError):
    """Nothing could be measured."""


class OutOfTime(Exception):
    """The budget is spent. That is no failure: whatever is known by then is reported."""
