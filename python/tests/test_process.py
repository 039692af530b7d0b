"""Living in another program: threads, Ctrl-C, memory and fork."""

import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from conftest import laplacian

import tacho


def test_threads_share_a_factor(rng):
    f, loads = tacho.factorize(laplacian(60)), rng.standard_normal((16, 3600))
    with ThreadPoolExecutor(4) as pool:
        assert np.array_equal(list(pool.map(f.solve, loads)), list(map(f.solve, loads)))


def test_ctrl_c_stops_a_call_that_has_released_the_gil(spd, b):
    a = laplacian(24, 3)
    scrambled = np.random.default_rng(1).permutation(a.shape[0])  # nearly dense: seconds of work
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
    try:
        with pytest.raises(KeyboardInterrupt):
            tacho.factorize(a, permutation=scrambled, threads=1)
    finally:
        signal.signal(signal.SIGINT, previous)
    assert tacho._library._library().tacho_error_message() == b"the call was interrupted"
    assert tacho.solve(spd, b).shape == b.shape


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_dropped_factor_gives_its_memory_back():
    def resident():
        return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")

    f = tacho.factorize(laplacian(250), ordering="natural")
    size, held = 8 * f.summary.nnz_l, resident()
    del f
    assert held - resident() > 0.9 * size > 1e8


def determinant(f):
    return f.logdet


@pytest.mark.filterwarnings("ignore:.*multi-threaded.*:DeprecationWarning")
def test_a_forked_child_gets_an_error_and_no_hang(spd, b):
    f = tacho.factorize(spd)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        for task in [(tacho.solve, (spd, b)), (determinant, (f,))]:
            with pytest.raises(tacho.ForkError, match="spawn"):
                pool.apply_async(*task).get(timeout=60)
    assert pickle.loads(pickle.dumps(f)).logdet == f.logdet


def test_a_process_that_has_only_imported_tacho_may_fork():
    program = "import os, tacho\nif os.fork() == 0: print(tacho.solve([[2]], [1]), flush=True)\nelse: os.wait()"
    assert subprocess.check_output([sys.executable, "-c", program], text=True, timeout=60) == "[0.5]\n"
