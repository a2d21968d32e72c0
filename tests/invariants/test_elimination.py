"""Bin-to-bin errors that data sets share."""

import numpy as np
import pytest

import nuforecast as nf
from nuforecast.inference.likelihood.elimination import Elimination
from nuforecast.inference.likelihood.shared_errors import Aligned, Overlapping
from nuforecast.inference.likelihood.statistics import POISSON
from nuforecast.model import bin_errors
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


ROUGH = {"error": 0.05, "width_mev": 0.1}


@pytest.mark.parametrize(
    "changes",
    [
        {"detectors.near.mean_baseline_km": 20, "shared.backgrounds": "all"},  # unlike mixtures: two pulls in a cell
        {"reactors.bin_to_bin": ROUGH, "shared": None, "timeline.later": {"at": 2, "split": True}},  # nested owners
        {"detectors.near.bins.count": 57, "shared": None, "timeline.later": {"at": 2, "split": True}},  # two families
    ],
)
def test_aligned_errors_act_as_the_sparse_matrix_does(monkeypatch, changes):
    juno = nf.load_config("juno-2024", {"detectors.far.bins.count": 80, "detectors.far.bin_to_bin": ROUGH}).to_dict()
    far, juno["reactors"]["bin_to_bin"] = juno["detectors"]["far"], None
    both = {"detectors": {"far": far, "near": far}, "shared": {"bin_to_bin": "all"}}
    config = nf.load_config(juno | both, changes)
    model = Experiment(config)
    aligned = model.bin_errors
    monkeypatch.setattr(bin_errors, "_aligned", lambda *_: None)
    sparse = Experiment(config).bin_errors
    assert (type(aligned.shared), type(sparse.shared)) == (Aligned, Overlapping)

    rng, expected = np.random.default_rng(0), model.asimov(nf.Ordering.NORMAL).counts
    counts, change = rng.poisson(expected * rng.uniform(0.9, 1.1, (3, 1))), rng.normal(size=(4, expected.size))
    factors, others = (
        own.profiled(POISSON, counts, expected, np.zeros((3, own.pulls)))[0] for own in (aligned, sparse)
    )
    np.testing.assert_allclose(factors, others, atol=2e-5)
    weighed, others = (own.weigh(change, expected[0], expected[0]) for own in (aligned, sparse))
    np.testing.assert_allclose(weighed, others, rtol=1e-7, atol=1e-12)
