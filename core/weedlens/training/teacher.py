"""Distillation from DINOv2.

The teacher looks at each training photo once. Its features then travel with the photo through
every crop, flip and paste, so teaching costs almost nothing per step, and a dimmed or half-hidden
plant is still taught the features of the clear one.
"""

import hashlib
from collections.abc import Callable

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from weedlens.errors import WeedlensError
from weedlens.models.blocks.gather import Gather
from weedlens.photos.photo import Rgb
from weedlens.photos.pixels import fitted_size, resize
from weedlens.process import cache_dir
from weedlens.training.hardware import Hardware
from weedlens.training.photo_bank import PhotoBank

TEACHER = "vit_small_patch14_dinov2.lvd142m"
PATCH_PX = 14
LESSON_STRIDE = 16
LESSON_FEATURES = 48
POSITION_DIRECTIONS = 10
FITTING_PHOTOS = 120


def lessons_for(bank: PhotoBank, hardware: Hardware, say: Callable[[str], None]) -> list[NDArray[np.float16]]:
    """The teacher's features for every photo of the bank, from the cache if it has seen them."""
    digest = hashlib.sha256(f"{TEACHER} {bank.input_size}".encode())
    for example in bank.examples:
        digest.update(example.path.read_bytes())
    file = cache_dir() / "lessons" / f"{digest.hexdigest()[:24]}.npz"
    if not file.exists():
        say(f"The teacher is looking at {len(bank)} photos.")
        file.parent.mkdir(parents=True, exist_ok=True)
        partial = file.with_suffix(".partial.npz")
        np.savez(partial, *_look_at_all(bank, hardware))
        partial.replace(file)
    with np.load(file) as saved:
        return [saved[name] for name in saved.files]


@torch.inference_mode()
def _look_at_all(bank: PhotoBank, hardware: Hardware) -> list[NDArray[np.float16]]:
    try:
        import timm
    except ImportError:
        raise WeedlensError("The teacher needs timm; run `pip install timm`.") from None
    teacher = timm.create_model(TEACHER, pretrained=True, dynamic_img_size=True)
    teacher = teacher.eval().to(hardware.device)
    mean, std = (torch.tensor(teacher.pretrained_cfg[key]) for key in ("mean", "std"))

    def look(rgb: Rgb) -> Tensor:
        patches = max(20, bank.input_size // LESSON_STRIDE)
        columns, rows = fitted_size((rgb.shape[1], rgb.shape[0]), patches)
        pixels = torch.tensor(resize(rgb, (columns * PATCH_PX, rows * PATCH_PX))) / 255
        images = ((pixels - mean) / std).permute(2, 0, 1)[None].to(hardware.device)
        with hardware.autocast():
            tokens = teacher.forward_features(images)[0, teacher.num_prefix_tokens :]
        return tokens.float().cpu().reshape(rows, columns, -1)

    rng = np.random.default_rng(0)
    fitted = {int(i): look(bank[int(i)].rgb) for i in rng.permutation(len(bank))[:FITTING_PHOTOS]}
    weights = [_plant_weights(bank, index, features) for index, features in fitted.items()]
    noise = look(rng.integers(0, 256, bank[0].rgb.shape, np.uint8))
    centre, basis = _fit_basis(
        torch.cat([features.flatten(0, 1) for features in fitted.values()]), torch.cat(weights), noise
    )
    return [
        (((fitted.pop(i) if i in fitted else look(bank[i].rgb)) - centre) @ basis).half().numpy()
        for i in range(len(bank))
    ]


def _plant_weights(bank: PhotoBank, index: int, features: Tensor) -> Tensor:
    """Patches in boxes count more, and those of small boxes most: soil would fill the basis."""
    rows, columns = features.shape[:2]
    weights = torch.ones(rows, columns)
    for x1, y1, x2, y2 in bank.examples[index].xyxy_unit * [columns, rows, columns, rows]:
        inside = weights[int(y1) : int(y2) + 1, int(x1) : int(x2) + 1]
        inside += 2 + 100 / max(inside.numel(), 1)
    return weights.flatten()


def _fit_basis(patches: Tensor, weights: Tensor, noise: Tensor) -> tuple[Tensor, Tensor]:
    """Half-whitened principal components, less the directions that only tell a patch's position."""
    noise = noise.flatten(0, 1)
    position = torch.linalg.svd(noise - noise.mean(0), full_matrices=False).Vh[:POSITION_DIRECTIONS]
    keep = torch.eye(patches.shape[1]) - position.T @ position
    variance, directions = torch.linalg.eigh(keep @ torch.cov(patches.T, aweights=weights) @ keep)
    spread = variance[-LESSON_FEATURES:].sqrt()
    basis = directions[:, -LESSON_FEATURES:] / (spread * spread.mean()).sqrt()
    return weights @ patches / weights.sum(), basis


class Pupil(nn.Module):
    """Predicts the teacher's features from the head's inputs. It is dropped after training."""

    def __init__(self, channels: int, crops: int) -> None:
        super().__init__()
        self.gather = Gather(1 / 2, 1, 2)
        self.guess = nn.Sequential(
            nn.Conv2d(channels, 128, 1), nn.SiLU(), nn.Conv2d(128, crops * LESSON_FEATURES, 1)
        )

    def forward(self, levels: list[Tensor], crop_ids: Tensor, lessons: Tensor) -> Tensor:
        """The loss. `lessons` is (batch, rows, columns, features + 1); the last is each cell's weight."""
        guesses = self.guess(self.gather(*levels)).permute(0, 2, 3, 1)
        guess = guesses.unflatten(3, (-1, LESSON_FEATURES))[torch.arange(len(crop_ids)), :, :, crop_ids]
        error = functional.mse_loss(guess.float(), lessons[..., :-1], reduction="none").mean(3)
        return (error * lessons[..., -1]).sum() / lessons[..., -1].sum().clamp(min=1)
