import numpy as np
import pytest
import scipy.sparse as sp


def laplacian(side, dimensions=2):
    line = sp.diags_array([-1.0, 2.0, -1.0], offsets=[-1, 0, 1], shape=(side, side))
    a = line
    for _ in range(dimensions - 1):
        a = sp.kronsum(a, line)
    return sp.csr_array(a)


def close(x, y, tolerance=1e-10):
    assert x.shape == y.shape
    assert np.linalg.norm(x - y) <= tolerance * np.linalg.norm(y)


@pytest.fixture
def rng():
    return np.random.default_rng(1)


@pytest.fixture
def spd():
    a = laplacian(6)
    a.eliminate_zeros()
    return a


@pytest.fixture
def general(spd, rng):
    a = spd.copy()
    a.data += 0.3 * rng.standard_normal(a.nnz)
    return a


@pytest.fixture
def b(rng):
    return rng.standard_normal(36)
