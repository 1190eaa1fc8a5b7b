import pytest

from weedlens import WeedlensError
from weedlens.datasets.roles import choose_roles, default_role


@pytest.mark.parametrize(
    "name",
    ["crop", "Crops", "soy", "Soybean", "sugar_beet", "rice seedling", "Zea mays L.", "Tomatoes", "玉米"],
)
def test_known_crops_are_crops(name):
    assert default_role(name) == "crop"


@pytest.mark.parametrize(
    "name",
    ["weed", "grass", "volunteer corn", "WeedyRice", "wild-oat", "corn spurry", "non-crop", "plant", "3"],
)
def test_everything_else_is_a_weed(name):
    assert default_role(name) == "weed"


def test_a_chosen_role_wins_and_a_mistyped_one_is_refused():
    assert choose_roles(["Maize", "kale"], {"maize": "weed"}, {"KALE": "crop"}) == ("weed", "crop")
    for choice, message in (({"mazie": "crop"}, "no class 'mazie'"), ({"kale": "corp"}, "not 'corp'")):
        with pytest.raises(WeedlensError, match=message):
            choose_roles(["Maize", "kale"], choice)
