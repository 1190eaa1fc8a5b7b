"""Counts from the papers' tables where they give them, and otherwise worked out from the layer shapes."""

import pytest
import thop
import torch

from weedlens import build_network
from weedlens.evaluation.size import network_size
from weedlens.models.network import fuse_blocks


def count(module):
    return sum(parameter.numel() for parameter in module.parameters())


def as_ge_yolo_counts(**options):
    """The paper fuses what ultralytics would: the backbone and the head, but not its own neck."""
    network = build_network("ge-yolo", 3, **options)
    fuse_blocks([*network.model[:10], network.head])
    return network


def gflops(network):
    """On 640×640 without computing it."""
    return network_size(network.to(torch.device("meta"))).gflops


@pytest.mark.parametrize(
    ("architecture", "expected"),
    [
        ("yolov8n", [197_632, 460_288, 148_224, 123_648, 493_056]),
        ("yef", [137_344, 339_584, 118_080, 93_504, 372_352]),
    ],
)
def test_layers_have_the_counts_of_yefs_table_2(architecture, expected):
    layers = build_network(architecture, 2).model
    assert [count(layers[index]) for index in (6, 8, 12, 18, 21)] == expected


def test_yef_has_its_fusion_modules_and_yef_5_its_egc():
    assert [count(layer) for layer in build_network("yef", 2).model[22:]] == [
        23_040,
        75_776,
        270_336,
        751_702,
    ]
    layers = build_network("yef-5", 2).model
    assert [count(layers[i]) for i in (6, 8, 13, 20, 23)] == [66_496, 175_744, 60_736, 44_352, 175_744]


def test_ge_yolos_neck_has_its_counts_layer_by_layer():
    layers = build_network("ge-yolo", 3).model
    assert {index: count(layer) for index, layer in enumerate(layers) if index > 9 and count(layer)} == {
        11: 343_296, 13: 33_024, 14: 57_856, 15: 49_920, 16: 658_432, 17: 8_320, 18: 14_592, 19: 12_672,
        20: 165_376, 22: 989_696, 23: 172_416, 26: 49_920, 27: 176, 28: 658_432, 30: 198_144, 31: 2_627_584,
        32: 751_897,
    }  # fmt: skip


@pytest.mark.parametrize(
    ("architecture", "classes", "options", "unfused", "fused", "fused_gflops"),
    [
        ("yolov8n", 2, {}, 3_011_238, 3_006_038, 8.1),
        ("yolov5n", 2, {}, 2_508_854, 2_503_334, 7.1),
        ("ge-yolo", 3, {}, 8_064_409, 7_605_385, 16.57),
        ("ge-yolo", 3, {"neck": "bifpn"}, None, 2_783_381, 8.14),
        ("ge-yolo", 3, {"neck": "plain"}, None, 3_006_038 + 195 + 176, None),  # a class more, and EMA
        ("yef", 2, {}, 3_018_406, 3_012_278, 8.32),
        ("yef-5", 2, {}, 2_485_878, 2_479_398, 7.2),
        ("yef", 2, {"fusions": 0}, 2_649_254, 2_643_798, 7.5),
        ("yef", 2, {"fusions": 0, "kernels": [1, 5]}, 2_698_406, 2_692_950, None),
        ("yef", 2, {"fusions": 0, "kernels": [1, 7]}, 2_772_134, 2_766_678, None),
        ("yef", 2, {"fusions": 0, "kernels": [3, 5]}, 2_722_982, 2_717_526, None),
        ("yef", 2, {"fusions": 0, "kernels": (3, 7)}, 2_796_710, 2_791_254, 7.7),
        ("yef", 2, {"fusions": 0, "kernels": [5, 7]}, 2_845_862, 2_840_406, None),
        ("yef", 2, {"fusions": 1, "egc": False}, None, 3_028_982, None),
        ("yef", 2, {"fusions": 2, "egc": False}, None, 3_104_566, None),
        ("yef", 2, {"attention": "se"}, None, 2_785_366, None),
        ("yef", 2, {"attention": "cbam"}, None, 2_861_372, None),
        ("yef", 2, {"attention": "ema"}, None, 2_775_510, None),
        ("yef", 2, {"attention": "mlca"}, None, 2_774_640, None),
    ],
)
def test_networks_have_their_sizes(architecture, classes, options, unfused, fused, fused_gflops):
    network = build_network(architecture, classes, **options)
    assert unfused in (count(network), None)
    fuse_blocks(network.model)
    assert count(network) == fused
    if fused_gflops:
        assert gflops(network) == pytest.approx(fused_gflops, abs=0.1)


@pytest.mark.parametrize(
    ("options", "parameters", "expected_gflops"),
    [
        ({}, 8_061_129, 17.6),
        ({"attention": "none"}, 8_060_953, None),
        ({"attention": "eca"}, 8_060_958, None),
        ({"attention": "acmix"}, 8_121_063, 17.8),
        ({"attention": "cbam"}, 8_077_563, None),
        ({"attention": "gam"}, 8_471_193, 18.93),
        ({"backbone": "ldconv"}, pytest.approx(7_813_000, abs=500), 17.1),
        ({"backbone": "cg"}, pytest.approx(7_621_000, abs=500), 16.36),
        ({"backbone": "rfaconv"}, pytest.approx(8_097_000 - 9 * 336, abs=500), 17.84),  # all norms fused
        ({"backbone": "repncspelan4"}, pytest.approx(7_649_000, abs=500), 16.36),
        ({"backbone": "odconv"}, pytest.approx(9_254_000, abs=500), 16.7 + 0.94),  # with its dynamic part
    ],
)
def test_ge_yolo_has_the_papers_sizes(options, parameters, expected_gflops):
    network = as_ge_yolo_counts(**options)
    assert count(network) == parameters
    if expected_gflops:
        # The paper's counter is thop, which also counts batch norms and resizing.
        image = torch.empty(1, 3, 640, 640, device="meta")
        products = thop.profile(network.to(image.device), inputs=[image], verbose=False)[0]
        assert 2 * products / 1e9 == pytest.approx(expected_gflops, abs=0.1)
