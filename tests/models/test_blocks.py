"""Blocks that are written in a faster or more portable form, against their papers' literal one."""

import io

import onnxruntime
import openvino as ov
import pytest
import torch
from torch.nn import functional
from torchvision.ops import deform_conv2d

from weedlens.models.blocks.acmix import ACmix
from weedlens.models.blocks.attentions import ATTENTIONS
from weedlens.models.blocks.bifpn import WeightedSum
from weedlens.models.blocks.context_guided import context_guided_down
from weedlens.models.blocks.eca import across_channels
from weedlens.models.blocks.ema import EMA
from weedlens.models.blocks.fusion import Fusion
from weedlens.models.blocks.gcaa import GCAA
from weedlens.models.blocks.ldconv import LDConv
from weedlens.models.blocks.mlca import MLCA
from weedlens.models.blocks.odconv import ODConv
from weedlens.models.blocks.rfaconv import RFAConv


@pytest.fixture(autouse=True)
def seeded_without_gradients():
    torch.manual_seed(0)
    with torch.no_grad():
        yield


def shaken(block, spread=0.1):
    for parameter in block.parameters():
        parameter.add_(spread * torch.randn_like(parameter))
    return block.eval()


def assert_same(actual, expected):
    torch.testing.assert_close(actual, expected, atol=1e-4, rtol=1e-4)


def test_fusion_is_eq_11_to_14():
    block, (low, high) = shaken(Fusion(8, GCAA(8))), torch.randn(2, 2, 8, 6, 9)
    shuffled = functional.channel_shuffle(torch.cat([block.attention(low + high), low + high], 1), 2)
    weight = block.pixel(shuffled).sigmoid()
    assert_same(block(low, high), block.out(weight * low + (1 - weight) * high + low + high))


def test_ema_is_two_matrix_products_in_each_group():
    block, x = shaken(EMA(8, groups=2)), torch.randn(1, 8, 5, 7)
    z = x[:, 4:]
    rows, columns = block.strip(torch.cat([z.mean(3), z.mean(2)], 2)[..., None]).sigmoid().split([5, 7], 2)
    u, v = block.norm(z * rows * columns.mT)[0].flatten(1), block.local(z)[0].flatten(1)
    weights = u.mean(1).softmax(0) @ v + v.mean(1).softmax(0) @ u
    assert_same(block(x)[:, 4:], z * weights.view(5, 7).sigmoid())


def test_acmix_is_windowed_attention_plus_a_convolution():
    block, x = shaken(ACmix(8)), torch.randn(2, 8, 5, 9)
    query, key, value = block.project(x).view(2, 3, 4, 2, 5, 9).unbind(1)
    places = torch.meshgrid(torch.linspace(-1, 1, 9), torch.linspace(-1, 1, 5), indexing="xy")
    code = block.position(torch.stack(places)[None])

    def windows(maps):
        padded = functional.pad(maps.reshape(-1, 2, 5, 9), (3, 3, 3, 3), "reflect")
        return functional.unfold(padded, 7).view(-1, 2, 49, 5, 9)

    keys = windows(key) + code[:, :, None] - windows(code)
    weights = (query.reshape(8, 2, 1, 5, 9) * keys / 2**0.5).sum(1, keepdim=True).softmax(2)
    attended = (weights * windows(value)).sum(2).view(2, 8, 5, 9)
    nine = torch.einsum("nh,bhdyx->bdnyx", block.spread.weight[..., 0, 0], torch.cat([query, key, value], 1))
    assert_same(block(x), block.rates[0] * attended + block.rates[1] * block.shift(nine.flatten(1, 2)))


@pytest.mark.parametrize("size", [(13, 20), (2, 7)])
def test_mlca_pools_and_unpools_adaptively(size):
    block, x = shaken(MLCA(64)), torch.randn(2, 64, *size)
    patches = functional.adaptive_avg_pool2d(x, 5)
    local = block.local(patches.flatten(2).mT.reshape(2, 1, -1)).view(2, 25, 64).mT.reshape(2, 64, 5, 5)
    whole = block.whole(patches.mean((2, 3)).view(2, 1, 64)).view(2, 64, 1, 1)
    assert_same(block(x), x * functional.adaptive_avg_pool2d((local.sigmoid() + whole.sigmoid()) / 2, size))


def test_eca_picks_its_kernel_from_the_channels():
    assert [across_channels(channels).kernel_size[0] for channels in (64, 128, 256, 2048)] == [3, 5, 5, 7]


def test_ldconv_is_a_deformable_convolution_on_three_points():
    block, x = shaken(LDConv(4, 6), 0.2), torch.randn(2, 4, 8, 12)
    ys, xs = block.offsets(x).chunk(2, 1)
    # Torchvision's 2×2 kernel has the three points and a fourth, which gets no weight.
    offsets = functional.pad(torch.stack([ys, xs], 2).flatten(1, 2), (8, 8, 8, 8, 0, 2))
    kernel = functional.pad(block.mix.conv.weight.view(6, 3, 4).mT, (0, 1)).reshape(6, 4, 2, 2)
    mixed = deform_conv2d(functional.pad(x, (16,) * 4, "replicate"), offsets, kernel, stride=2)
    assert offsets.abs().max() > 2
    assert_same(block(x), functional.silu(block.mix.bn(mixed[..., 8:-8, 8:-8])))


def test_odconv_convolves_each_image_with_its_own_kernel():
    block, images = shaken(ODConv(4, 6), 0.3), torch.randn(2, 4, 8, 12) + torch.randn(2, 4, 1, 1)
    for x, actual in zip(images.split(1), block(images).split(1), strict=True):
        inputs, outputs, places, shares = block.attention(x.mean((2, 3), keepdim=True)).split([4, 6, 9, 4], 1)
        kernel = (shares.softmax(1).view(4, 1, 1, 1, 1) * block.kernels.view(4, 6, 4, 3, 3)).sum(0)
        mixed = functional.conv2d(x * inputs.sigmoid(), kernel * places.sigmoid().view(3, 3), None, 2, 1)
        assert_same(actual, block.finish(mixed * outputs.sigmoid()))


def test_rfaconv_is_a_stride_3_convolution_on_the_tiled_map():
    block, x = shaken(RFAConv(4)), torch.randn(2, 4, 5, 7)
    weighted = block.weights(x).view(2, 4, 9, 5, 7).softmax(2) * block.features(x).view(2, 4, 9, 5, 7)
    tiled = functional.pixel_shuffle(weighted.flatten(1, 2), 3)
    mixed = functional.conv2d(tiled, block.mix.conv.weight.view(4, 4, 3, 3), stride=3)
    assert_same(block(x), functional.silu(block.mix.bn(mixed)))


def test_bifpn_normalises_its_shares_and_drops_negative_ones():
    block, maps = WeightedSum(3).eval(), torch.randn(3, 1, 64, 2, 2)
    block.shares.copy_(torch.tensor([3.0, -2.0, 1.0]))
    assert_same(block(*maps), block.refine((3 * maps[0] + maps[2]) / 4.0001))


PORTABLE = {
    **{name: attention.build for name, attention in ATTENTIONS.items() if name != "none"},
    "ldconv": lambda channels: LDConv(channels, 8),
    "odconv": lambda channels: ODConv(channels, 8),
    "rfaconv": RFAConv,
    "cg": lambda channels: context_guided_down(channels, 16),
}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", PORTABLE)
def test_a_traced_block_takes_other_sizes(name):
    block, example, x = (
        shaken(PORTABLE[name](64), 0.02),
        torch.randn(1, 64, 12, 16),
        torch.randn(2, 64, 22, 2),
    )
    traced = torch.jit.trace(block, example, check_trace=False)
    graph = ov.convert_model(traced, example_input=example, input=[[1, 64, -1, -1]])
    compiled = ov.compile_model(graph, "CPU", {"INFERENCE_PRECISION_HINT": "f32"})
    assert_same(torch.tensor(compiled(x[:1].numpy())[0]), block(x[:1]))
    file = io.BytesIO()
    torch.onnx.export(
        block,
        (example,),
        file,
        input_names=["x"],
        dynamic_axes={"x": [0, 2, 3]},
        opset_version=18,
        dynamo=False,
    )
    session = onnxruntime.InferenceSession(file.getvalue(), providers=["CPUExecutionProvider"])
    assert_same(torch.tensor(session.run(None, {"x": x.numpy()})[0]), block(x))
