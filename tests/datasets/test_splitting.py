import numpy as np
import pytest

from dataset_forms import put, texture
from weedlens import WeedlensError
from weedlens.datasets.dataset import Dataset, Example
from weedlens.datasets.splitting import split_dataset, with_splits


def example(path, rgb, class_id=0):
    return Example(put(path, rgb), np.array([[0, 0, 1, 1]], np.float32), np.array([class_id]))


def dataset_of(**splits):
    return Dataset("plots", ("common", "rare"), ("weed", "weed"), splits)


@pytest.fixture(scope="module")
def examples(tmp_path_factory):
    """Thirty photos with a flipped twin each. Only three show the rare class."""
    folder = tmp_path_factory.mktemp("photos")
    return tuple(
        example(folder / f"{source:02}-{step}.jpg", texture(source)[::step], int(source < 3))
        for source in range(30)
        for step in (1, -1)
    )


def sources(dataset):
    return {split: [e.path.name[:2] for e in examples] for split, examples in dataset.splits.items()}


def test_twins_stay_together_and_every_split_gets_the_rare_class(examples):
    dataset = with_splits(dataset_of(train=examples))
    assert [len(part) for part in dataset.splits.values()] == pytest.approx([48, 6, 6], abs=2)
    assert sum(len(set(part)) for part in sources(dataset).values()) == 30
    assert all(any(1 in e.class_ids for e in part) for part in dataset.splits.values())


def test_the_seed_alone_decides(examples):
    first = sources(split_dataset(dataset_of(train=examples), seed=1))
    assert first == sources(split_dataset(dataset_of(train=examples[::-1]), seed=1))
    assert first != sources(split_dataset(dataset_of(train=examples), seed=2))


def test_a_dataset_keeps_the_splits_that_it_has(examples):
    whole = dataset_of(train=examples[:40], val=examples[40:])
    assert with_splits(whole) is whole
    filled = with_splits(dataset_of(train=examples[:40], test=examples[40:]))
    assert filled.splits["test"] == examples[40:]
    assert {*filled.splits["train"], *filled.splits["val"]} == set(examples[:40])


def test_a_val_split_that_repeats_train_is_replaced(examples):
    parts = sources(with_splits(dataset_of(train=examples, val=examples)))
    assert parts["val"] and not set(parts["val"]) & set(parts["train"])


def test_a_test_split_that_repeats_train_is_dropped(examples):
    parts = with_splits(dataset_of(train=examples[:40], val=examples[40:], test=examples[:40])).splits
    assert parts == {"train": examples[:40], "val": examples[40:]}


def test_copies_named_by_roboflow_stay_together_however_they_differ(tmp_path):
    names = [f"{source:02}_jpg.rf.{copy:032x}.jpg" for source in range(4) for copy in range(3)]
    dataset = dataset_of(train=[example(tmp_path / name, texture(seed)) for seed, name in enumerate(names)])
    assert sorted(len(set(part)) for part in sources(split_dataset(dataset)).values()) == [1, 1, 2]


def test_tiny_datasets_split_as_far_as_they_can(examples):
    assert list(with_splits(dataset_of(train=examples[:4])).splits) == ["train", "val"]
    assert all(with_splits(dataset_of(train=examples[4:10])).splits.values())
    with pytest.raises(WeedlensError, match="only one photo, or copies of one"):
        with_splits(dataset_of(train=examples[:2]))
    with pytest.raises(WeedlensError, match="less than 1"):
        split_dataset(dataset_of(train=examples), val_share=20)
