from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats

from weedlens.training.ablation.noise import compare


def runs(*map50, left_out=(0, 0, 0, 0)):
    return [SimpleNamespace(scores=SimpleNamespace(map50=value), left_out=left_out) for value in map50]


def test_no_runs_and_single_seeds_give_no_interval():
    assert compare({}) == ({}, {}, None)
    gain = compare({"a": runs(0.1), "b": runs(0.9)}).gains["b", "a"]
    assert (gain.value, gain.margin, gain.beyond_noise) == (pytest.approx(0.8), None, False)


def test_the_seeds_alone_give_tukeys_intervals():
    rows = [(0.50, 0.52, 0.51), (0.53, 0.51), (0.60, 0.63, 0.61)]
    comparison = compare({title: runs(*row) for title, row in zip("abc", rows, strict=True)})
    tukey = stats.tukey_hsd(*rows).confidence_interval()
    for (later, earlier), gain in comparison.gains.items():
        at = "abc".index(later), "abc".index(earlier)
        assert [gain.value - gain.margin, gain.value + gain.margin] == pytest.approx(
            [tukey.low[at], tukey.high[at]]
        )
    assert {pair for pair, gain in comparison.gains.items() if gain.beyond_noise} == {("c", "a"), ("c", "b")}


def test_photos_that_are_hard_for_both_rows_cancel_in_the_gain():
    by_photo = np.array([0.2, 0.4, 0.6, 0.8])
    left_out = (by_photo.sum() - by_photo) / 3
    comparison = compare(
        {"a": runs(0.5, 0.5, left_out=left_out), "b": runs(0.52, 0.52, left_out=left_out + 0.02)}
    )
    assert comparison.means["a"].margin == pytest.approx(1.96 * stats.sem(by_photo), abs=1e-4)
    assert comparison.gains["b", "a"].margin == pytest.approx(0, abs=1e-9)


def test_a_gain_from_one_photo_is_noise_however_steady_the_seeds():
    comparison = compare({"a": runs(0.5, 0.5), "b": runs(0.6, 0.6, left_out=(0, 0.133, 0.133, 0.133))})
    assert not comparison.gains["b", "a"].beyond_noise
