"""SGD as in the papers, and Muon, which gets further on the few thousand steps a CPU can afford."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.optim import SGD, AdamW, Optimizer

from weedlens.training.recipe import Recipe

WARM_UP = 0.03
FINAL_RATE = 0.02


class Muon(Optimizer):
    """Orthogonalised momentum (Jordan et al., 2024), scaled to share AdamW's learning rate.

    Torch's own takes no convolutions, and ultralytics' needs bfloat16, which many CPUs emulate.
    """

    def __init__(self, weights: list[nn.Parameter], recipe: Recipe, dtype: torch.dtype) -> None:
        super().__init__(weights, {"lr": recipe.learning_rate})
        self.recipe, self.dtype = recipe, dtype

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        rate, beta = self.param_groups[0]["lr"], self.recipe.momentum
        alike: dict[torch.Size, list[Tensor]] = {}
        for weight in self.param_groups[0]["params"]:
            if not self.state[weight]:
                self.state[weight]["momentum"] = torch.zeros_like(weight)
            self.state[weight]["momentum"].lerp_(weight.grad, 1 - beta)
            alike.setdefault(weight.shape, []).append(weight)
        for (rows, columns, *kernel), weights in alike.items():
            ahead = [w.grad.lerp(self.state[w]["momentum"], beta).permute(0, 2, 3, 1) for w in weights]  # type: ignore[union-attr]
            updates = _orthogonalise(torch.stack(ahead).flatten(2).to(self.dtype))
            size = 0.2 * max(updates.shape[1:]) ** 0.5
            for weight, update in zip(weights, updates.reshape(-1, rows, *kernel, columns), strict=True):
                weight.mul_(1 - rate * self.recipe.weight_decay)
                weight.add_(update.permute(0, 3, 1, 2), alpha=-rate * size)


def _orthogonalise(matrices: Tensor) -> Tensor:
    """Five Newton-Schulz steps, which bring each matrix's singular values near 1."""
    if matrices.shape[1] > matrices.shape[2]:
        return _orthogonalise(matrices.mT).mT
    x = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-7)
    for _ in range(5):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x


def build_optimizers(model: nn.Module, recipe: Recipe, half: torch.dtype | None) -> list[Optimizer]:
    parameters = [parameter for parameter in model.parameters() if parameter.requires_grad]
    if recipe.optimizer == "sgd":
        groups: list[dict[str, Any]] = [
            {"params": [p for p in parameters if p.ndim > 1], "weight_decay": recipe.weight_decay},
            {"params": [p for p in parameters if p.ndim <= 1]},
        ]
        return [SGD(groups, recipe.learning_rate, recipe.momentum, nesterov=True)]
    dense = [p for p in parameters if _is_dense(p)]
    others = [p for p in parameters if not _is_dense(p)]
    return [
        Muon(dense, recipe, torch.bfloat16 if half == torch.bfloat16 else torch.float32),
        AdamW(others, recipe.learning_rate, weight_decay=0, fused=True),
    ]


def _is_dense(parameter: nn.Parameter) -> bool:
    return parameter.ndim == 4 and min(parameter.shape[:2]) >= 16


def rate_factor(progress: float) -> float:
    """A short warm-up, then a straight fall."""
    return min(0.05 + progress / WARM_UP, 1 - (1 - FINAL_RATE) * progress)
