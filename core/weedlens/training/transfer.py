"""Starting a network from another model's weights."""

from dataclasses import dataclass

import torch

from weedlens.models.description import Description
from weedlens.models.model_file import Model
from weedlens.models.network import Network


@dataclass(frozen=True)
class Transfer:
    """How much of the new network was taken over; a layer counts if any of its weights was."""

    layers: int
    of_layers: int
    parameters: int
    of_parameters: int

    def __str__(self) -> str:
        return (
            f"{self.layers} of {self.of_layers} layers with weights "
            f"({self.parameters:,} of {self.of_parameters:,} parameters)"
        )


def start_from(network: Network, description: Description, source: Model) -> Transfer:
    """Copy every tensor that has the same place and shape, and the outputs of classes in common."""
    head = f"model.{len(network.model) - 1}."
    source_head = f"model.{max(int(name.split('.')[1]) for name in source.weights)}."
    offered = {name.replace(source_head, head): torch.tensor(w) for name, w in source.weights.items()}
    class_outputs = tuple(f"{head}cv3.{level}.2." for level in range(3))
    rows = _inherited_rows(description, source.description)
    own, taken = network.state_dict(), set()
    misfits = {_unit(name) for name in own.keys() & offered if offered[name].shape != own[name].shape}
    for name, tensor in own.items():
        if name not in offered:
            continue
        if name.startswith(class_outputs):
            if rows and offered[name].shape[1:] == tensor.shape[1:] and f"{head}cv3.0.0.conv.weight" in taken:
                for row, source_rows in rows.items():
                    tensor[row] = offered[name][source_rows].float().mean(0)
                taken.add(name)
        elif _unit(name) not in misfits:
            tensor.copy_(offered[name])
            taken.add(name)
    sizes = {name: parameter.numel() for name, parameter in network.named_parameters()}
    return Transfer(
        len({name.split(".")[1] for name in sizes.keys() & taken}),
        len({name.split(".")[1] for name in sizes}),
        sum(sizes[name] for name in sizes.keys() & taken),
        sum(sizes.values()),
    )


def _unit(name: str) -> str:
    """A convolution and its batch norm are taken together or not at all."""
    return name.rpartition(".")[0].removesuffix(".conv").removesuffix(".bn")


def _inherited_rows(new: Description, old: Description) -> dict[int, list[int]]:
    """For each new class: the old one of that crop and name, else of that name, else all of its role."""
    known = [(crop.name, plant) for crop in old.crops for plant in crop.classes]
    rows = {}
    for row, (crop, plant) in enumerate((c.name, p) for c in new.crops for p in c.classes):
        named = [i for i, (_, other) in enumerate(known) if other.name == plant.name]
        same = [i for i in named if known[i][0] == crop]
        if kin := same or named or [i for i, (_, other) in enumerate(known) if other.role == plant.role]:
            rows[row] = kin
    return rows
