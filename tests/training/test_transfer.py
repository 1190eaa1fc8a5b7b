import torch

from weedlens import build_network
from weedlens.models.description import Crop, Description, PlantClass
from weedlens.models.model_file import Model, weights_of
from weedlens.training.transfer import start_from


def described(architecture, **roles):
    classes = [PlantClass(name=name, role=role) for name, role in roles.items()]
    return Description(architecture=architecture, crops=[Crop(name="soy", classes=classes, input_size=64)])


def model_of(description):
    network = build_network(description.architecture, description.class_count)
    for parameter in network.parameters():
        torch.nn.init.normal_(parameter)
    return Model("old", description, weights_of(network))


def test_a_new_class_inherits_by_name_and_else_from_its_role():
    source = model_of(described("yolov8n", soy="crop", amaranth="weed", grass="weed"))
    network = build_network("yef", 2)
    start_from(network, described("yef", grass="weed", thistle="weed"), source)
    _, amaranth, grass = source.weights["model.22.cv3.1.2.bias"]
    torch.testing.assert_close(
        network.head.cv3[1][2].bias.data, torch.tensor([grass, (amaranth + grass) / 2])
    )


def test_a_batch_norm_is_not_taken_without_its_convolution():
    network = build_network("yolov8n", 1)
    start_from(network, described("yolov8n", grass="weed"), model_of(described("yolov5n", grass="weed")))
    assert network.model[0].bn.weight.eq(1).all()  # YOLOv5's stem is as wide, but 6×6.
    assert not network.model[1].bn.weight.eq(1).any()
