"""Setting boxes against other boxes: another model's, a label file's, or the untouched photo's."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from weedlens.detection.plants import Plants
from weedlens.evaluation.matching import match
from weedlens_app import colours

# Looser than the scores' 0.5: a half-hidden plant, or one that two models outline differently, is one plant.
SAME_PLANT_IOU = 0.3
SCORING_IOU = 0.5


class Labelled(Protocol):
    @property
    def xyxy(self) -> NDArray[np.floating]: ...

    @property
    def labels(self) -> Sequence[str]: ...


@dataclass(frozen=True)
class Kind:
    """How a box is drawn and counted. Without a colour it takes its class's.

    Dashes and a fill say the same as the colour, for colour-blind readers.
    """

    title: str
    colour: str | None = None
    dashed: bool = False
    filled: bool = False


FOUND = Kind("found")
KEPT = Kind("kept")
LOST = Kind("lost", colours.AGREED, dashed=True)
GAINED = Kind("gained", colours.EXTRA, filled=True)
RELABELLED = Kind("labelled differently", colours.RELABELLED, filled=True)
HIT = Kind("hit", colours.AGREED)
MISS = Kind("missed", colours.ABSENT, dashed=True)
FALSE_ALARM = Kind("false alarm", colours.EXTRA, filled=True)
BY_ALL = Kind("found by all", colours.AGREED)
BY_SOME = Kind("found by two", colours.ABSENT, dashed=True)
BY_ONE = Kind("found by one only", colours.EXTRA, filled=True)


@dataclass(frozen=True)
class Mark:
    """One box to draw. `labels` are the classes that it was given, its own first."""

    xyxy: NDArray[np.floating]
    kind: Kind
    labels: tuple[str, ...]
    text: str


def found(plants: Plants) -> list[Mark]:
    rows = zip(plants.xyxy, plants.labels, plants.confidence, strict=True)
    return [Mark(xyxy, FOUND, (label,), f"{label} {confidence:.0%}") for xyxy, label, confidence in rows]


def changes(stressed: Plants, untouched: Plants) -> list[Mark]:
    pairs = match(stressed.xyxy, None, untouched.xyxy, None, SAME_PLANT_IOU)
    marks, before = [], untouched.labels
    for mark, pair in zip(found(stressed), pairs, strict=True):
        if pair < 0:
            marks.append(Mark(mark.xyxy, GAINED, mark.labels, f"gained: {mark.text}"))
        elif before[pair] != mark.labels[0]:
            text = f"{mark.text}, was {before[pair]}"
            marks.append(Mark(mark.xyxy, RELABELLED, (*mark.labels, before[pair]), text))
        else:
            marks.append(Mark(mark.xyxy, KEPT, mark.labels, mark.text))
    return marks + _unpaired(untouched, pairs, LOST)


def against_labels(plants: Plants, truth: Labelled) -> list[Mark]:
    """By the scores' own rule, so a plant with the wrong class is a miss and a false alarm."""
    _, ids = np.unique([*plants.labels, *truth.labels], return_inverse=True)
    pairs = match(plants.xyxy, ids[: len(plants)], truth.xyxy, ids[len(plants) :], SCORING_IOU)
    marks = [
        Mark(mark.xyxy, HIT, mark.labels, mark.text)
        if pair >= 0
        else Mark(mark.xyxy, FALSE_ALARM, mark.labels, f"false alarm: {mark.text}")
        for mark, pair in zip(found(plants), pairs, strict=True)
    ]
    return marks + _unpaired(truth, pairs, MISS)


def agreement(by_model: Mapping[str, Plants]) -> list[Mark]:
    """One mark for each plant that any model found, at the box of the first that did."""
    xyxy = np.empty((0, 4), np.float32)
    votes: list[dict[str, str]] = []
    for title, plants in by_model.items():
        pairs = match(plants.xyxy, None, xyxy, None, SAME_PLANT_IOU)
        for label, pair in zip(plants.labels, pairs, strict=True):
            if pair < 0:
                votes.append({})
            votes[pair][title] = label
        xyxy = np.vstack([xyxy, plants.xyxy[pairs < 0]])
    return [_verdict(box, vote, len(by_model)) for box, vote in zip(xyxy, votes, strict=True)]


def _verdict(xyxy: NDArray[np.floating], vote: dict[str, str], models: int) -> Mark:
    labels = tuple(dict.fromkeys(vote.values()))
    if len(labels) > 1:
        return Mark(xyxy, RELABELLED, labels, ", ".join(f"{title}: {label}" for title, label in vote.items()))
    if len(vote) == models:
        return Mark(xyxy, BY_ALL, labels, labels[0])
    return Mark(
        xyxy, BY_ONE if len(vote) == 1 else BY_SOME, labels, f"{labels[0]}: only {' and '.join(vote)}"
    )


def _unpaired(reference: Labelled, pairs: NDArray[np.int64], kind: Kind) -> list[Mark]:
    labels = reference.labels
    return [
        Mark(reference.xyxy[row], kind, (labels[row],), f"{kind.title}: {labels[row]}")
        for row in np.setdiff1d(np.arange(len(labels)), pairs)
    ]
