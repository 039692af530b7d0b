"""The exceptions and warnings."""

import inspect
import warnings

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import LinAlgWarning


class Error(ValueError):
    """Any failure of tacho's. By itself, a wrong argument."""

    row: int | None = None
    """The row that the message names, from 0."""


class NotFiniteError(Error):
    """An input has an infinity or a NaN."""


class PatternError(Error):
    """The matrix has not the pattern of the factor or the analysis."""


class UnsupportedError(Error, NotImplementedError):
    """This kind of factor cannot do that."""


class LimitError(Error, MemoryError):
    """The job was refused, before its memory was allocated."""


class FormatError(Error):
    """The file is no saved factor, or a damaged or newer one."""


class FileError(Error, OSError):
    """A file could not be read or written."""


class ForkError(Error, RuntimeError):
    """The process was forked from one that had used tacho."""


class NumericalError(Error, np.linalg.LinAlgError):
    """The numbers allow no answer. By itself, an overflow."""


class NotSymmetricError(NumericalError):
    """The method that was asked for needs a symmetric matrix."""


class SingularError(NumericalError):
    """The matrix is singular."""


class NotPositiveDefiniteError(NumericalError):
    """A pivot has not the sign that the method needs."""


class InconsistentError(NumericalError):
    """A right-hand side is outside the range of a semidefinite matrix."""


class AccuracyError(NumericalError):
    """The solution fails its check."""

    solution: NDArray[np.inexact] | None = None


class NotFactoredError(NumericalError):
    """The last refactorization failed or was interrupted. A later one may succeed."""


# The codes of tacho.h that have a class of their own.
ERRORS: dict[int, type[Error]] = {
    2: NotFiniteError,
    3: NotSymmetricError,
    4: PatternError,
    5: SingularError,
    6: NotPositiveDefiniteError,
    7: InconsistentError,
    8: AccuracyError,
    9: NumericalError,
    10: NotFactoredError,
    11: UnsupportedError,
    12: LimitError,
    13: FormatError,
    14: FileError,
    16: ForkError,
}


class SolverWarning(LinAlgWarning):
    """A reason to distrust a solution."""

    kind: str = ""
    """singular, accuracy, fallback, regularized or scratch. Later releases may add kinds."""


class SingularWarning(SolverWarning):
    """The matrix is singular to rounding."""


def make_warning(kind: str, message: str) -> SolverWarning:
    warning = (SingularWarning if kind == "singular" else SolverWarning)(message)
    warning.kind = kind
    return warning


def warn(warning: SolverWarning) -> None:
    """Issue a warning at the first line outside this package."""
    frame, level = inspect.currentframe(), 1
    while frame is not None and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(warning, stacklevel=level)
