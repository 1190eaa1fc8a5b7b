"""The tables, sentences and files of `weedlens data check`."""

import hashlib
import os
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from weedlens.datasets.checking import Check, Twins, name_in
from weedlens.datasets.dataset import Dataset, Example
from weedlens.process import cache_dir
from weedlens.survey.species import counted
from weedlens.survey.tables import Row, Table
from weedlens_app.contact_sheet import COLUMNS, contact_sheet, varied_examples

TWINS_SHOWN = 4 * COLUMNS // 2


def split_rows(dataset: Dataset) -> list[dict[str, str]]:
    return [
        {
            "Split": split,
            "Photos": str(len(examples)),
            "With no box": str(sum(not len(example.class_ids) for example in examples)),
            "Boxes": str(sum(len(example.class_ids) for example in examples)),
        }
        for split, examples in dataset.splits.items()
    ]


def class_rows(check: Check) -> list[dict[str, str]]:
    dataset, rows = check.dataset, []
    ids = {
        split: np.concatenate([e.class_ids for e in examples]) for split, examples in dataset.splits.items()
    }
    for index, (name, role, sides) in enumerate(
        zip(dataset.classes, dataset.roles, check.box_sides_px, strict=True)
    ):
        counts = {split: str((split_ids == index).sum()) for split, split_ids in ids.items()}
        sizes = " / ".join(f"{side:.0f}" for side in np.percentile(sides, [5, 50, 95])) if len(sides) else "–"
        rows.append({"Class": name, "Role": role, **counts, "Size, px (5% / median / 95%)": sizes})
    return rows


def twin_sentences(check: Check) -> list[str]:
    if not check.twins:
        return ["No twins: no photo is a copy of another."]
    dataset, sizes = check.dataset, [len(group.examples) for group in check.twins]
    pairs = sum(size * (size - 1) // 2 for size in sizes)
    sentences = [f"Twins: {sum(sizes)} photos are copies of {len(sizes)} ({counted(pairs, 'pair')})."]
    for split, into in (("val", "train"), ("test", "train"), ("test", "val")):
        if leaked := check.leaked(split, into):
            total = len(dataset.splits[split])
            sentences.append(
                f"Leak: {leaked} of {total} {split} photos ({leaked / total:.0%}) have a twin in {into}."
            )
    if any(group.leak for group in check.twins):
        sentences.append(
            "Scores on these splits will be too high. `weedlens data split` keeps twins together."
        )
    elif len(dataset.splits) > 1:
        sentences.append("No twins leak across the splits.")
    for cause, groups in (
        ("different classes", [group for group in check.twins if group.classes_differ]),
        ("the same classes but different numbers of boxes", [g for g in check.twins if g.counts_differ]),
    ):
        if groups:
            example = " and ".join(name_in(dataset, e.path) for e in _disagreeing_pair(groups[0]))
            sentences.append(
                f"Conflicting labels: {cause} in {len(groups)} of the groups, such as {example}."
            )
    return sentences


def save_report(check: Check, folder: Path | None) -> list[Path]:
    """Write the sheets and tables, by default into the cache."""
    dataset = check.dataset
    if folder is None:
        folder = cache_dir() / "checks" / hashlib.sha256(os.fsencode(dataset.root or "")).hexdigest()[:12]
    folder.mkdir(parents=True, exist_ok=True)
    sheet, conflicts, faults, twins = saved = [
        folder / name for name in ("contact-sheet.jpg", "conflicts.jpg", "faults.csv", "twins.csv")
    ]
    contact_sheet(dataset, varied_examples(dataset)).save(sheet, quality=90)
    disputed = [g for g in check.twins if g.classes_differ] + [g for g in check.twins if g.counts_differ]
    if pairs := [example for group in disputed[:TWINS_SHOWN] for example in _disagreeing_pair(group)]:
        contact_sheet(dataset, pairs).save(conflicts, quality=90)
    else:
        conflicts.unlink(missing_ok=True)
        saved.remove(conflicts)
    fault_rows: Iterable[Row] = (
        {"file": f.file, "line": f.line, "kind": "fault" if f.fatal else "note", "message": f.message}
        for f in check.faults
    )
    _write(faults, ("file", "line", "kind", "message"), fault_rows)
    _write(twins, ("group", "photo", "split", "labels", "leak", "conflict"), _twin_rows(check))
    return saved


def _twin_rows(check: Check) -> Iterable[Row]:
    for number, group in enumerate(check.twins, 1):
        conflict = "classes" if group.classes_differ else "counts" if group.counts_differ else ""
        for example, splits in zip(group.examples, group.splits, strict=True):
            counts = zip(*np.unique(example.class_ids, return_counts=True), strict=True)
            yield {
                "group": number,
                "photo": name_in(check.dataset, example.path),
                "split": " ".join(splits),
                "labels": ", ".join(f"{count} {check.dataset.classes[index]}" for index, count in counts),
                "leak": group.leak,
                "conflict": conflict,
            }


def _disagreeing_pair(group: Twins) -> tuple[Example, Example]:
    first, summary = group.examples[0], set if group.classes_differ else sorted
    return first, next(e for e in group.examples if summary(e.class_ids) != summary(first.class_ids))


def _write(path: Path, columns: Sequence[str], rows: Iterable[Row]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        Table(file, columns).add(rows)
