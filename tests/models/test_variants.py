"""Every value of every option is in one of these networks, each trained for a few steps."""

import copy
from types import SimpleNamespace

import pytest
import torch

from weedlens import WeedlensError, build_network
from weedlens.models.description import Crop, Description, PlantClass
from weedlens.models.model_file import Model, read_model, weights_of, write_model
from weedlens.models.registry import ARCHITECTURES
from weedlens.training.batches import Batch
from weedlens.training.box_losses import BOX_LOSSES
from weedlens.training.hardware import Hardware
from weedlens.training.recipe import Recipe
from weedlens.training.student import Student

VARIANTS = [
    ("ge-yolo", "giou", {"attention": "ema", "backbone": "plain", "neck": "gold"}),
    ("ge-yolo", "eiou", {"attention": "acmix", "backbone": "ldconv", "neck": "plain"}),
    ("ge-yolo", "siou", {"attention": "cbam", "backbone": "cg", "neck": "bifpn"}),
    ("ge-yolo", "wiou", {"attention": "eca", "backbone": "rfaconv", "neck": "plain"}),
    ("ge-yolo", "ciou", {"attention": "gam", "backbone": "repncspelan4", "neck": "bifpn"}),
    ("ge-yolo", "giou", {"attention": "gcaa", "backbone": "odconv", "neck": "plain"}),
    ("yef", "ciou", {"attention": "gcaa", "kernels": [1, 3], "fusions": 3, "egc": True}),
    ("yef", "ciou", {"attention": "se", "kernels": [1, 5], "fusions": 1}),
    ("yef", "ciou", {"attention": "mlca", "kernels": [1, 7], "fusions": 2}),
    ("yef", "ciou", {"attention": "none", "egc": False}),
    ("yef", "ciou", {"kernels": [5, 7], "fusions": 0}),
    ("yef-5", "ciou", {"kernels": [3, 5]}),
    ("yef-5", "ciou", {"attention": "ema", "kernels": [3, 7]}),
    ("yolov8n", "ciou", {}),
    ("yolov5n", "ciou", {}),
]
STEPS = 10
CROP = Crop(name="plot", classes=[PlantClass(name=name, role="weed") for name in "ab"], input_size=64)


def patches():
    """Four 64 px photos of soil, each with a green or a yellow patch."""
    rgb = torch.randint(
        60, 110, (4, 64, 64, 3), generator=torch.Generator().manual_seed(0), dtype=torch.uint8
    )
    targets = []
    for index, (x, y) in enumerate([(4, 6), (26, 8), (10, 28), (24, 24)]):
        rgb[index, y : y + 32, x : x + 32] = torch.tensor([200 * (index % 2), 200, 30])
        targets.append([index, index % 2, (x + 16) / 64, (y + 16) / 64, 0.5, 0.5])
    return Batch(rgb, torch.zeros(4), torch.zeros(4, dtype=torch.long), torch.tensor(targets))


@pytest.fixture(scope="module", params=VARIANTS, ids=lambda v: "-".join(map(str, [*v[:2], *v[2].values()])))
def trained(request):
    architecture, box_loss, options = request.param
    torch.manual_seed(0)
    description = Description(architecture=architecture, options=options, crops=(CROP,))
    network = build_network(architecture, 2, **options)
    student = Student(network, description, Recipe(box_loss=box_loss), Hardware(torch.device("cpu"), None))
    optimizer, batch, losses = torch.optim.AdamW(student.parameters(), 1e-3, fused=True), patches(), []
    for module in network.modules():
        if isinstance(module, torch.nn.BatchNorm2d):
            module.momentum = 0.3  # So that a few steps leave statistics far from 0 and 1.
    for _ in range(STEPS):
        optimizer.zero_grad()
        loss = student(batch).sum()
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
    return SimpleNamespace(
        network=network.eval().requires_grad_(False), description=description, losses=losses
    )


def logits(network, height=96, width=64):
    output = network(torch.rand(2, 3, height, width, generator=torch.Generator().manual_seed(1)))
    return torch.cat([output["boxes"], output["scores"]], 1).detach()


def test_the_list_has_every_architecture_loss_and_option():
    assert {variant[0] for variant in VARIANTS} == set(ARCHITECTURES)
    assert {variant[1] for variant in VARIANTS} == set(BOX_LOSSES)
    tried = {(name, str(value)) for *_, options in VARIANTS for name, value in options.items()}
    offered = [item for architecture in ARCHITECTURES.values() for item in architecture.options.items()]
    assert tried == {(name, str(value)) for name, values in offered for value in values}


def test_the_loss_falls(trained):
    assert trained.losses[-1] < 0.8 * trained.losses[0]


def test_every_parameter_gets_a_gradient(trained):
    network = copy.deepcopy(trained.network).requires_grad_(True)
    network.zero_grad()
    output = network(torch.rand(2, 3, 64, 64))
    (output["boxes"].square().sum() + output["scores"].square().sum()).backward()
    idle = {name for name, p in network.named_parameters() if p.grad is None or not p.grad.any()}
    assert idle == {f"model.{len(network.model) - 1}.dfl.conv.weight"}  # The fixed values of the bins.


@pytest.mark.parametrize(("height", "width"), [(32, 160), (96, 32)])
def test_any_multiple_of_32_is_taken(trained, height, width):
    cells = height * width * (16 + 4 + 1) // 1024
    assert logits(trained.network, height, width).shape == (2, 64 + 2, cells)


def test_fusing_changes_nothing(trained):
    torch.testing.assert_close(logits(trained.network.fused()), logits(trained.network), atol=2e-3, rtol=1e-3)


def test_saving_and_loading_keeps_the_output(trained, tmp_path):
    write_model(Model("m", trained.description, weights_of(trained.network)), tmp_path / "m.safetensors")
    loaded, rounded = read_model(tmp_path / "m.safetensors").network(), copy.deepcopy(trained.network)
    for matrix in (parameter for parameter in rounded.parameters() if parameter.ndim > 1):
        matrix.copy_(matrix.half())
    torch.testing.assert_close(logits(loaded), logits(rounded), atol=2e-3, rtol=1e-3)
    assert all(index < len(loaded.model) - 1 for layers in loaded.landmarks.values() for index in layers)


@pytest.mark.parametrize(
    ("architecture", "classes", "options", "message"),
    [
        ("yolo", 2, {}, "ge-yolo, yef, yef-5, yolov8n, yolov5n"),
        ("yef", 0, {}, "from 1 to 10,000 classes"),
        ("yef", 10**9, {}, "from 1 to 10,000 classes"),
        ("yef", "2", {}, "from 1 to 10,000 classes"),
        ("yef", 2, {"neck": "bifpn"}, "attention, egc, fusions, kernels"),
        ("yolov8n", 2, {"attention": "ema"}, "it has none"),
        ("ge-yolo", 2, {"attention": "self"}, "ema, acmix, cbam, eca, gam, gcaa, se, mlca, none"),
        ("ge-yolo", 2, {"attention": ["ema"]}, "ema, acmix"),
        ("ge-yolo", 2, {"backbone": None}, "plain, ldconv, cg, rfaconv, repncspelan4, odconv"),
        ("ge-yolo", 2, {"neck": {"gold": 1}}, "gold, bifpn, plain"),
        ("yef", 2, {"kernels": [1, 99_999]}, r"\[1, 3\], \[1, 5\]"),
        ("yef", 2, {"kernels": [1.0, 3.0]}, r"\[1, 3\]"),
        ("yef", 2, {"fusions": True}, "0, 1, 2, 3"),
        ("yef", 2, {"fusions": -1}, "0, 1, 2, 3"),
        ("yef", 2, {"egc": "no"}, "True, False"),
    ],
)
def test_a_wrong_request_is_refused_with_the_choices(architecture, classes, options, message):
    with pytest.raises(WeedlensError, match=message):
        build_network(architecture, classes, **options)
