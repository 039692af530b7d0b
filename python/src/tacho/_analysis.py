"""An ordering that several factors share."""

import json
from typing import Unpack

import numpy as np
from numpy.typing import NDArray

from ._arrays import Matrix, MatrixLike, address
from ._library import Handle, ask, call, make
from ._options import Options, options_handle
from ._results import Phase, Phases


class Analysis:
    """The ordering and the structure of the factor of one pattern, for the option `analysis`. Only `analyze` makes one."""

    def __init__(self, handle: Handle, rows: int, options: Options) -> None:
        self._handle, self._rows, self._triangle = handle, rows, options.get("triangle")
        summary = json.loads(ask("analysis_summary", handle))
        self.nnz_l: int = summary["nnz_l"]
        """The entries of the factor, before any pivoting."""
        self.flops: float = summary["flops"]
        self.phases = Phases(Phase(**phase) for phase in summary["phases"])

    @property
    def permutation(self) -> NDArray[np.int64]:
        """Entry k is the row that is eliminated k-th, unless pivoting moves it."""
        rows = np.empty(self._rows, np.int64)
        call("analysis_permutation", self._handle, address(rows))
        return rows


def analyze(A: MatrixLike, **options: Unpack[Options]) -> Analysis:
    """Order the pattern of A. Of the options it takes the method, the triangle, the threads and those of the ordering."""
    a = Matrix(A)
    return Analysis(make("analyze", a.handle(a.code), options_handle(options)), a.shape[0], options)
