"""A detector as a numbered table of layers, numbered as in the papers."""

import copy
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, cast

from torch import Tensor, nn
from ultralytics.nn.modules import Conv, RepConv
from ultralytics.utils.torch_utils import fuse_conv_and_bn

from weedlens.models.head import Head, HeadOutput

PREVIOUS = -1


class Layer(NamedTuple):
    """A block and the numbers of the layers that it reads, which become its arguments."""

    block: nn.Module
    inputs: tuple[int, ...] = (PREVIOUS,)


class Network(nn.Module):
    """Maps RGB images in 0..1, with sides that are multiples of 32, to raw box and class logits.

    `landmarks` names the layers worth looking at, shallow to deep.
    """

    def __init__(self, layers: Sequence[Layer], landmarks: Mapping[str, tuple[int, ...]]) -> None:
        super().__init__()
        # Named as in ultralytics, so that its checkpoints and its loss find their parts.
        self.model = nn.ModuleList(layer.block for layer in layers)
        self.inputs = [
            tuple(index - 1 if source == PREVIOUS else source for source in layer.inputs)
            for index, layer in enumerate(layers)
        ]
        self.landmarks = {**landmarks, "head inputs": self.inputs[-1]}
        for module in self.modules():
            if isinstance(module, nn.BatchNorm2d):
                module.eps, module.momentum = 1e-3, 0.03

    @property
    def head(self) -> Head:
        return cast(Head, self.model[-1])

    def features(self, images: Tensor) -> list[Tensor]:
        """The output of every layer before the head."""
        outputs: list[Tensor] = []
        for block, sources in zip(list(self.model)[:-1], self.inputs, strict=False):
            outputs.append(block(*(outputs[i] for i in sources)) if outputs else block(images))
        return outputs

    def predict(self, features: Sequence[Tensor]) -> HeadOutput:
        """Run the head on the result of `features`."""
        return self.head(*(features[i] for i in self.inputs[-1]))

    def forward(self, images: Tensor) -> HeadOutput:
        return self.predict(self.features(images))

    def fused(self) -> "Network":
        """A copy for inference, with batch norms and Rep branches folded into convolutions."""
        network = copy.deepcopy(self).eval()
        fuse_blocks(network.model)
        return network.requires_grad_(False)


def fuse_blocks(blocks: Iterable[nn.Module]) -> None:
    """Fuse in place."""
    for block in blocks:
        if isinstance(block, RepConv):
            block.fuse_convs()
            block.forward = block.forward_fuse  # type: ignore[method-assign]
        elif isinstance(block, Conv) and isinstance(block.bn, nn.BatchNorm2d):
            block.conv = fuse_conv_and_bn(block.conv, block.bn)
            block.bn = nn.Identity()  # type: ignore[assignment]
        else:
            fuse_blocks(block.children())
