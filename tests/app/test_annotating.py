import numpy as np
import pytest

from weedlens.models.description import PlantClass
from weedlens_app.annotating import annotate
from weedlens_app.colours import class_colours, to_rgb

CLASSES = [PlantClass(name=name, role=role) for name, role in (("a", "crop"), ("b", "weed"), ("c", "weed"))]
BLANK = np.zeros((300, 400, 3), np.uint8)


def test_no_plants_leave_the_picture_as_it_was():
    assert not annotate(BLANK, (400, 300), np.empty((0, 4)), [], CLASSES).any()


@pytest.mark.parametrize("label", "abc")
def test_a_box_lands_on_a_reduced_copy_in_its_own_colour(label):
    drawn = annotate(BLANK, (4000, 3000), np.array([[1000, 1000, 2000, 2000]]), [label], CLASSES)
    colours = class_colours(CLASSES)
    assert len(set(colours.values())) == 3
    assert {tuple(drawn[y, x]) for x, y in ((100, 150), (200, 150), (150, 200))} == {to_rgb(colours[label])}
    assert not drawn[105:195, 105:195].any() and not BLANK.any()


def test_a_name_never_buries_a_small_plant():
    large, seedling = [100, 100, 200, 200], [100, 84, 116, 98]
    inside_seedling = np.s_[88:95, 104:113]
    assert annotate(BLANK, (400, 300), np.array([large]), ["a"], CLASSES)[inside_seedling].any()
    assert not annotate(BLANK, (400, 300), np.array([large, seedling]), "ab", CLASSES)[inside_seedling].any()
