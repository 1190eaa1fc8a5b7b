from math import exp

import pytest
import torch
from torchvision.ops import complete_box_iou_loss, generalized_box_iou_loss

from weedlens.training.box_losses import BOX_LOSSES

# They share 2×1 of 8 + 12 − 2. The centres are (1.5, 2) apart, and the hull is 5×5.
PREDICTED, TARGET = torch.tensor([[0.0, 0, 4, 2]]), torch.tensor([[2.0, 1, 5, 5]])
MISS = 1 - 2 / 18
GAMMA = 2 - 2 * 1.5 * 2 / 6.25
SIOU_DISTANCE = 2 - exp(-GAMMA * 0.3**2) - exp(-GAMMA * 0.4**2)
SIOU_SHAPE = (1 - exp(-1 / 4)) ** 4 + (1 - exp(-2 / 4)) ** 4


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("giou", MISS + (25 - 18) / 25),
        ("eiou", MISS + 6.25 / 50 + 1 / 25 + 4 / 25),
        ("siou", MISS + (SIOU_DISTANCE + SIOU_SHAPE) / 2),
        ("wiou", MISS / (3 * 1.9 ** (MISS - 3)) * exp(6.25 / 50) * MISS),
    ],
)
def test_losses_equal_values_worked_out_by_hand(name, expected):
    assert BOX_LOSSES[name]().eval()(PREDICTED, TARGET).tolist() == pytest.approx([expected], abs=1e-5)


@pytest.mark.parametrize(
    ("name", "reference"), [("giou", generalized_box_iou_loss), ("ciou", complete_box_iou_loss)]
)
def test_losses_equal_torchvisions(name, reference):
    corners, sizes = 10 * torch.rand(2, 2, 200, 2, generator=torch.Generator().manual_seed(0))
    predicted, target = torch.cat([corners, corners + sizes + 0.1], 2)
    torch.testing.assert_close(BOX_LOSSES[name]()(predicted, target), reference(predicted, target))


@pytest.mark.parametrize("name", BOX_LOSSES)
def test_no_boxes_a_perfect_box_and_a_point_all_stay_finite(name):
    loss = BOX_LOSSES[name]()
    assert loss(torch.empty(0, 4), torch.empty(0, 4)).shape == (0,)
    predicted = torch.tensor([[2.0, 1, 5, 5], [3.5, 3, 3.5, 3]], requires_grad=True)
    values = loss(predicted, TARGET.expand(2, 4))
    values.sum().backward()
    assert values[0].item() == pytest.approx(0, abs=1e-5)
    assert values[1] > 0.5 and predicted.grad.isfinite().all()


def test_wiou_halves_the_distance_to_the_usual_miss_in_7000_steps():
    loss = BOX_LOSSES["wiou"]()
    loss(TARGET, TARGET)
    assert loss.usual_miss.item() ** 7000 == pytest.approx(0.5, abs=1e-3)


def test_wious_focus_and_hull_carry_no_gradient():
    predicted = PREDICTED.clone().requires_grad_()
    BOX_LOSSES["wiou"]().eval()(predicted, TARGET).backward()
    # Moving x1 right shrinks the union by 2 and the centres' x distance by 1/2.
    d_miss, d_squared_distance = -2 * 2 / 18**2, -1.5
    expected = MISS / (3 * 1.9 ** (MISS - 3)) * exp(6.25 / 50) * (d_miss + MISS * d_squared_distance / 50)
    assert predicted.grad[0, 0].item() == pytest.approx(expected, abs=1e-5)
