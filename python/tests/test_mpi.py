"""tacho_factorize_mpi, in a program that has opened MPICH privately. This file is also that program."""

import ctypes
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest

import tacho
from tacho._library import call, make

WORLD = 0x44000000


def test_ranks_solve_for_their_rows_and_fail_together():
    if not shutil.which("mpiexec.mpich"):
        pytest.skip("there is no MPICH")
    launch = ["mpiexec.mpich", "-n", "2", "-launcher", "fork", "-hosts", "127.0.0.1", "-localhost", "127.0.0.1"]
    subprocess.run([*launch, sys.executable, __file__], env={**os.environ, "UCX_TLS": "self,sm"}, check=True, timeout=60)


def as_one_rank():
    mpi, answer = ctypes.CDLL("libmpich.so.12"), ctypes.c_int()
    mpi.MPI_Init_thread(None, None, 1, ctypes.byref(answer))
    mpi.MPI_Comm_rank(WORLD, ctypes.byref(answer))
    rank = answer.value
    starts, columns, values = np.int32([0, 2]), np.int32([0, 1]), np.array([[4.0, 1], [2, 3]])[rank]
    row = make("matrix_new", 0, 1, 2, starts.ctypes, columns.ctypes, values.ctypes)
    with pytest.raises(tacho.Error, match=["on rank 1", "NULL"][rank]):
        make("factorize_mpi", WORLD, None if rank else row, None)
    f, x = make("factorize_mpi", WORLD, row, None), np.array([values @ [1, 2]])
    with pytest.raises(tacho.Error, match=["on rank 1", "x is NULL"][rank]):
        call("solve", f, 0, 1, x.ctypes, 1, None if rank else x.ctypes, 1)
    call("refactorize", f, row)
    call("solve", f, 0, 1, x.ctypes, 1, x.ctypes, 1)
    assert x[0] == pytest.approx(1 + rank)
    f.close()
    assert mpi.MPI_Barrier(WORLD) == mpi.MPI_Finalize() == 0


if __name__ == "__main__":
    as_one_rank()
