"""A sparse direct solver for SciPy's matrices: Cholesky, LDL', LU or least squares, whichever suits.

    x = tacho.solve(A, b)
    f = tacho.factorize(A)      # f.solve(b), f.refactorize(A2), f.logdet, f.inertia, f.phases

Rows count from 0, but from 1 in the text of a message. In formulas, ' is the conjugate transpose.
"""

from ._analysis import Analysis, analyze
from ._errors import (
    AccuracyError,
    Error,
    FileError,
    ForkError,
    FormatError,
    InconsistentError,
    LimitError,
    NotFactoredError,
    NotFiniteError,
    NotPositiveDefiniteError,
    NotSymmetricError,
    NumericalError,
    PatternError,
    SingularError,
    SingularWarning,
    SolverWarning,
    UnsupportedError,
)
from ._factor import Factor, factorize, load, solve
from ._options import Options
from ._results import Advice, Inertia, LUParts, Phase, Phases, Pivot, Pivoting, Refinement, Summary
from ._schur import Schur, factorize_schur

__all__ = [
    "AccuracyError",
    "Advice",
    "Analysis",
    "Error",
    "Factor",
    "FileError",
    "ForkError",
    "FormatError",
    "InconsistentError",
    "Inertia",
    "LUParts",
    "LimitError",
    "NotFactoredError",
    "NotFiniteError",
    "NotPositiveDefiniteError",
    "NotSymmetricError",
    "NumericalError",
    "Options",
    "PatternError",
    "Phase",
    "Phases",
    "Pivot",
    "Pivoting",
    "Refinement",
    "Schur",
    "SingularError",
    "SingularWarning",
    "SolverWarning",
    "Summary",
    "UnsupportedError",
    "analyze",
    "factorize",
    "factorize_schur",
    "load",
    "solve",
]
