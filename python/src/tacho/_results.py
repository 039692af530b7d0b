"""What a factor tells of itself."""

import html
import json
from dataclasses import dataclass, fields
from typing import Literal, NamedTuple, Self

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from ._errors import SolverWarning, make_warning


class Inertia(NamedTuple):
    """The eigenvalues, counted by their signs."""

    positive: int
    negative: int
    zero: int


@dataclass(frozen=True)
class Pivot:
    """What was left of a diagonal entry at its turn. Tiny says that rounding alone may account for it."""

    row: int
    value: float | None
    ratio: float | None
    tiny: bool


@dataclass(frozen=True)
class Pivoting:
    """The 2 x 2 pivots, delays, replaced pivots, stored entries, and LU's diagonal blocks."""

    pairs: int
    delays: int
    replaced: int
    stored: int
    blocks: int


@dataclass(frozen=True)
class Summary:
    """The method and why it was taken, the determinant, the inertia, and any reason to distrust a solution."""

    method: Literal["cholesky", "ldl", "lu", "lsq"]
    reason: str
    rows: int
    cols: int
    rank: int
    nullity: int
    ordering: str
    nnz_l: int
    flops: float
    fill_growth: float
    """The stored entries for each row, over those before the first update or downdate, and 0 without one."""
    reorder: bool
    """Whether that has grown so much that `factorize(f.matrix())` would pay."""
    precision: Literal["double", "single", "mixed"]
    fallback: str
    """Why mixed precision has become double, or empty."""
    threads: int
    scratch_bytes: int
    """The size of the factor's scratch file, or 0 for a factor in memory."""
    logdet: float | None
    determinant_sign: int | None
    determinant_phase: float | None
    """In radians, in place of the sign, for a complex matrix that is not Hermitian."""
    inertia: Inertia | None
    smallest_pivot: Pivot
    pivoting: Pivoting
    warnings: tuple[SolverWarning, ...]

    @classmethod
    def _from_json(cls, text: bytes) -> Self:
        keys = json.loads(text)
        keys["inertia"] = keys["inertia"] and Inertia(**keys["inertia"])
        keys["smallest_pivot"], keys["pivoting"] = Pivot(**keys["smallest_pivot"]), Pivoting(**keys["pivoting"])
        keys["warnings"] = tuple(make_warning(**warning) for warning in keys["warnings"])
        return cls(**keys)


def warnings_from_json(text: bytes) -> list[SolverWarning]:
    return [] if text == b"[]" else [make_warning(**warning) for warning in json.loads(text)]


@dataclass(frozen=True)
class Refinement:
    """How good a solution is: |b - Ax| / (|A| |x| + |b|) by norms, and in the worst row. The residual is of least squares."""

    steps: int
    backward_error: float | None
    componentwise_error: float | None
    residual_norm: float | None


@dataclass(frozen=True)
class Advice:
    """What to change, the time of what it names, and what that should take afterwards."""

    kind: str
    message: str
    seconds: float
    expected_seconds: float


@dataclass(frozen=True)
class LUParts:
    """With i = rows[k] and j = cols[l], row_scale[i] A[i, j] col_scale[j] = (L @ U + below)[k, l]."""

    L: sp.csr_array
    U: sp.csr_array
    below: sp.csr_array
    rows: NDArray[np.signedinteger]
    cols: NDArray[np.signedinteger]
    block_ends: NDArray[np.signedinteger]
    row_scale: NDArray[np.inexact]
    col_scale: NDArray[np.inexact]


@dataclass(frozen=True)
class Phase:
    """A timed part of the way to a solution, with the work that no method could avoid. `Factor.profile` gives the rest."""

    name: str
    seconds: float
    flops: float
    bytes: float
    model_seconds: float | None = None
    """The least time that this machine allows."""
    bound: Literal["compute", "memory", "latency", "disk"] | None = None
    efficiency: float | None = None
    expected_seconds: float | None = None
    """What tacho's method should take on it."""


class Phases(tuple[Phase, ...]):
    """The latest run of each phase. It prints as a table, and `pandas.DataFrame` takes it."""

    def _cells(self) -> list[list[str]]:
        names = [f.name for f in fields(Phase) if f.name == "name" or any(getattr(p, f.name) is not None for p in self)]
        return [names, *([_cell(name, getattr(phase, name)) for name in names] for phase in self)]

    def __repr__(self) -> str:
        cells = self._cells()
        first, *widths = (max(map(len, column)) for column in zip(*cells, strict=True))
        return "\n".join("  ".join([name.ljust(first), *map(str.rjust, rest, widths)]) for name, *rest in cells)

    def _repr_html_(self) -> str:
        def line(tag: str, cells: list[str]) -> str:
            return "<tr>" + "".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in cells) + "</tr>"

        head, *body = self._cells()
        return f"<table><thead>{line('th', head)}</thead><tbody>{''.join(line('td', cells) for cells in body)}</tbody></table>"


def _cell(name: str, value: str | float | None) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    return f"{value:.1%}" if name == "efficiency" else f"{value:.3g}"
