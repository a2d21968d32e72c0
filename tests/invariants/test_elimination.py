"""Bin-to-bin errors that data sets with unlike bins share."""

import numpy as np
import pytest

import nuforecast as nf
from nuforecast.inference.likelihood.elimination import Elimination
from nuforecast.model.experiment import Experiment


@pytest.mark.parametrize("seed, density", [(0, 0.02), (1, 0.1), (2, 0.5)])
def test_elimination_agrees_with_a_dense_solver(seed, density):
    rng, size = np.random.default_rng(seed), 50
    rows, columns = np.nonzero(rng.random((30, 20)) < density)
    diagonal, others = np.repeat([1.0, -1.0], [20, 30]), rng.normal(0, 30, (len(rows), 4))
    right = rng.random((size, 4, 3))
    found = Elimination(rows + 20, columns, size).solve(diagonal, others, right)
    for i in range(4):
        matrix = np.diag(diagonal)
        matrix[rows + 20, columns] = matrix[columns, rows + 20] = others[:, i]
        assert found[:, i] == pytest.approx(np.linalg.solve(matrix, right[:, i]), rel=1e-6, abs=1e-8)


def test_a_bins_variance_does_not_depend_on_the_other_data_sets_bins():
    def variance(**bins):
        entry = {"at": 3, "split": True, "detectors": {"far": {"bins": bins}}}
        errors = Experiment(nf.load_config("juno-2024", {"timeline": [entry]})).bin_errors
        return (errors.private**2 + (errors.shared.gather(np.eye(len(errors.private))) ** 2).sum(axis=1))[:340]

    assert variance(edges_mev=[0.7, 1.23, 4, 12]) == pytest.approx(variance(axis="visible"), rel=1e-6)
