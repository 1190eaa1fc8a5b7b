"""A seeded split that keeps twins together and spreads each class over the splits."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from weedlens.datasets.dataset import SPLITS, Dataset, Example
from weedlens.datasets.twins import connect, find_twins
from weedlens.errors import WeedlensError

VAL_SHARE = TEST_SHARE = 0.1
# Roboflow and `data augment` name each copy for its source, which gives away even a heavily cropped one.
COPY_MARK = re.compile(r"\.(rf\.[0-9a-f]{32}|aug\d+)$")


def with_splits(dataset: Dataset, seed: int = 0) -> Dataset:
    """The dataset with a train and a val split, and a test split too if it had no split at all."""
    train, val, test = (dataset.splits.get(split, ()) for split in SPLITS)
    seen = {example.path for example in train}
    # A split that only repeats the training photos is none.
    val, test = (() if all(e.path in seen for e in held_out) else held_out for held_out in (val, test))
    if train and val:
        repeated = "test" in dataset.splits and not test
        return replace(dataset, splits={"train": train, "val": val}) if repeated else dataset
    if not train and val and test:
        raise WeedlensError(f"{dataset.name} has val and test photos but none to train on.")
    if train and test:
        parts = _divide(dataset, train, {"train": 1 - VAL_SHARE, "val": VAL_SHARE}, seed)
        return replace(dataset, splits={**parts, "test": test})
    return split_dataset(dataset, seed)


def split_dataset(
    dataset: Dataset, seed: int = 0, val_share: float = VAL_SHARE, test_share: float = TEST_SHARE
) -> Dataset:
    """Split all the photos afresh."""
    if not (val_share > 0 and test_share >= 0 and val_share + test_share < 1):
        raise WeedlensError(
            f"Shares of {val_share:g} for val and {test_share:g} for test will not do: "
            "val needs more than 0, and the two must add up to less than 1."
        )
    shares = {"train": 1 - val_share - test_share, "val": val_share, "test": test_share}
    examples = sorted(dataset.examples, key=lambda example: example.path)
    return replace(dataset, splits=_divide(dataset, examples, shares, seed))


def _divide(
    dataset: Dataset, examples: Sequence[Example], shares: Mapping[str, float], seed: int
) -> dict[str, tuple[Example, ...]]:
    groups = _families(examples)
    if groups.max() == 0:
        raise WeedlensError(f"{dataset.name} has only one photo, or copies of one, and cannot be split.")
    names = [name for name, share in shares.items() if share > 0][: groups.max() + 1]
    # Each group's photos that show each class and, in the last column, all its photos.
    holdings = np.zeros((groups.max() + 1, len(dataset.classes) + 1))
    for group, example in zip(groups, examples, strict=True):
        holdings[group, [*example.class_ids, -1]] += 1
    homes = _deal(holdings, np.array([shares[name] for name in names]), np.random.default_rng(seed))[groups]
    return {
        name: tuple(examples[i] for i in np.flatnonzero(homes == home).tolist())
        for home, name in enumerate(names)
    }


def _families(examples: Sequence[Example]) -> NDArray[np.int64]:
    first_of: dict[object, int] = {}
    pairs = []
    for index, (example, twins) in enumerate(
        zip(examples, find_twins([e.path for e in examples]), strict=True)
    ):
        keys = (
            [twins, COPY_MARK.sub("", example.path.stem)] if COPY_MARK.search(example.path.stem) else [twins]
        )
        pairs += [(index, first_of.setdefault(key, index)) for key in keys]
    # A copy also belongs with the original, which carries no mark.
    pairs += [(index, first_of[e.path.stem]) for index, e in enumerate(examples) if e.path.stem in first_of]
    return connect(len(examples), np.array(pairs))


def _deal(
    holdings: NDArray[np.float64], shares: NDArray[np.float64], rng: np.random.Generator
) -> NDArray[np.int64]:
    """Rarest class first, each group goes to a split that lacks that class, or else to the least full."""
    totals = holdings.sum(0)
    rarest = np.where(holdings > 0, totals, np.inf).argmin(1)
    order = rng.permutation(len(holdings))
    order = order[np.argsort(totals[rarest[order]], kind="stable")]
    held, homes = np.zeros((len(shares), holdings.shape[1])), np.zeros(len(holdings), np.int64)
    for group in order:
        columns = [rarest[group], -1]
        fullness = ((held + holdings[group] / 2)[:, columns] / totals[columns]).sum(1) / shares
        lacking = np.flatnonzero(held[:, rarest[group]] == 0)
        homes[group] = lacking[0] if len(lacking) else fullness.argmin()
        held[homes[group]] += holdings[group]
    # With very few groups a split can be left empty; it takes the last group of the fullest.
    for empty in np.flatnonzero(held[:, -1] == 0):
        homes[order[homes[order] == np.bincount(homes).argmax()][-1]] = empty
    return homes
