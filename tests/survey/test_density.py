import numpy as np
import pytest
from scipy import stats

from weedlens.models.description import PlantClass
from weedlens.survey.density import Density, estimate_density
from weedlens.survey.species import Stop, class_groups, summarise

DOCK = PlantClass(name="dock", role="weed")


def test_no_stops_give_no_density_and_one_gives_no_interval():
    assert estimate_density([], []) is None
    assert estimate_density([3], [0.25]) == Density(12)


def test_the_interval_matches_a_calculation_by_hand():
    # Counts 0, 2, 4, 10: total 16, squares 16 + 4 + 0 + 36 = 56, so the total's variance is 56 × 4/3.
    # Kurtosis 4 × 1568 / 56² = 2 leaves all 3 degrees of freedom, for which tables give t = 3.1824.
    patch = 56 * 4 / 3 / 16 * (3.1824 / 1.96) ** 2
    low, high = stats.chi2.ppf([0.025, 0.975], [2 * 16 / patch, 2 * 16 / patch + 2]) / 2 * patch
    density = estimate_density([0, 2, 4, 10], [0.25] * 4)
    assert (density.per_m2, density.low, density.high) == pytest.approx((16, low, high), rel=1e-3)


def test_a_clean_field_has_the_poisson_upper_limit():
    density = estimate_density([0] * 20, [0.25] * 20)
    assert (density.per_m2, density.low, density.high) == pytest.approx((0, 0, -np.log(0.025) / 5))


def test_photos_weigh_by_their_ground():
    assert estimate_density([1, 30], [0.5, 4.5]).per_m2 == pytest.approx(6.2)


def test_the_same_total_is_less_certain_when_clumped():
    even, clumped = (estimate_density(counts, [1] * 10) for counts in ([9, 11] * 5, [0] * 8 + [40, 60]))
    assert clumped.low < 5 < 9 < even.low < even.high < 11 < 20 < clumped.high


@pytest.mark.parametrize("clumping", [0.2, 0.5, 2])
@pytest.mark.parametrize("mean", [0.5, 3, 25])
def test_the_interval_covers_the_truth_in_nine_clumped_fields_of_ten(clumping, mean):
    fields = np.random.default_rng(0).negative_binomial(clumping, clumping / (clumping + mean), (1500, 20))
    found = [estimate_density(counts, [0.25] * 20) for counts in fields.tolist()]
    assert np.mean([d.low <= 4 * mean <= d.high for d in found]) >= 0.9


@pytest.mark.parametrize(
    ("threshold", "verdict"), [(0, "above"), (8, "above"), (10, "too uncertain"), (12, "below")]
)
def test_a_verdict_needs_the_whole_interval_on_one_side(threshold, verdict):
    assert summarise([Stop({"dock": n}, 1) for n in [9, 11] * 5], DOCK).verdict(threshold) == verdict


def test_one_confirmed_plant_is_above_a_threshold_of_zero_and_none_is_never_below_it():
    assert summarise([Stop({"dock": 1}, 1, checked=True)], DOCK).verdict(0) == "above"
    assert summarise([Stop({"dock": 0}, 1, checked=True)] * 9, DOCK).verdict(0) == "too uncertain"


@pytest.mark.parametrize(("checked", "verdict"), [(False, "too uncertain"), (True, "below")])
def test_an_unfamiliar_photo_blocks_the_verdict_until_it_is_checked(checked, verdict):
    stops = [Stop({"dock": 0}, 1)] * 9 + [Stop({"dock": 0}, 1, checked, unfamiliar=True)]
    assert summarise(stops, DOCK).verdict(5) == verdict


def test_all_weeds_leaves_out_the_crop_and_is_never_below_while_a_kind_was_not_sought():
    classes = [PlantClass(name="maize", role="crop"), DOCK, PlantClass(name="sedge", role="weed")]
    stops = [Stop({"maize": 9, "dock": 1, "sedge": 2}, 1), Stop({"maize": 9, "dock": 5}, 1)]
    rows = [summarise(stops, *group) for group in class_groups(classes)]
    assert [(s.plant.name, s.plants, s.stops) for s in rows] == [
        ("all weeds", 8, 2),
        ("dock", 6, 2),
        ("sedge", 2, 1),
        ("maize", 18, 2),
    ]
    assert [rows[0].verdict(1e9), rows[1].verdict(1e9)] == ["too uncertain", "below"]
