"""GE-YOLO: YOLOv8n's backbone and head around a Gold-YOLO neck with EMA attention (Figure 4)."""

from torch import nn

from weedlens.models.backbones import BACKBONES
from weedlens.models.baselines import BACKBONE_LANDMARKS
from weedlens.models.blocks.attentions import ATTENTIONS
from weedlens.models.blocks.gather import Gather
from weedlens.models.blocks.high_gd import high_ifm
from weedlens.models.blocks.inject import Inject
from weedlens.models.blocks.low_gd import LowLAF, conv_relu, low_ifm, rep_block
from weedlens.models.head import Head
from weedlens.models.necks import Neck, bifpn_neck, plain_neck
from weedlens.models.network import PREVIOUS, Layer, Network


def gold_neck(attention: nn.Module) -> Neck:
    """Layers 10 to 31. Each Inject takes its own share of a split map (eq. 3 and 10)."""
    layers = [
        # Low-GD
        Layer(Gather(1 / 4, 1 / 2, 1, 2), (2, 4, 6, 9)),
        Layer(low_ifm(480, 96, 192)),
        Layer(nn.Identity()),  # 12: split 128 + 64
        Layer(conv_relu(256, 128), (9,)),
        Layer(LowLAF(128), (4, 6, 13)),
        Layer(Inject(128, start=0, enlarge=1), (PREVIOUS, 12)),
        Layer(rep_block(128)),  # 16: P4
        Layer(conv_relu(128, 64)),
        Layer(LowLAF(64), (2, 4, 17)),
        Layer(Inject(64, start=128, enlarge=2), (PREVIOUS, 12)),
        Layer(rep_block(64)),  # 20: P3
        # High-GD
        Layer(Gather(1 / 4, 1 / 2, 1), (20, 16, 9)),
        Layer(high_ifm(448)),
        Layer(nn.Conv2d(448, 384, 1)),
        Layer(nn.Identity()),  # 24: split 128 + 256
        Layer(Gather(1 / 2, 1), (20, 17)),
        Layer(Inject(128, start=0, enlarge=2), (PREVIOUS, 24)),
        Layer(attention),  # 27
        Layer(rep_block(128)),  # 28: N4
        Layer(Gather(1 / 2, 1), (28, 13)),
        Layer(Inject(256, start=128, enlarge=1), (PREVIOUS, 24)),
        Layer(rep_block(256)),  # 31: N5
    ]
    return Neck(layers, outputs=(20, 28, 31), landmarks=(19, 26, 30), attention=27)


NECKS = {"gold": gold_neck, "bifpn": bifpn_neck, "plain": plain_neck}


def ge_yolo(classes: int, attention: str = "ema", backbone: str = "plain", neck: str = "gold") -> Network:
    title, build_attention = ATTENTIONS[attention]
    layers = BACKBONES[backbone].layers()
    joined = NECKS[neck](build_attention(128))
    layers += [*joined.layers, Layer(Head(classes), joined.outputs)]
    attended = {title: (joined.attention,)} if title else {}
    return Network(layers, {**BACKBONE_LANDMARKS, "neck": joined.landmarks, **attended})
