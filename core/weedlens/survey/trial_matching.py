"""Which row of the user's table belongs to which photo."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from weedlens.survey.records import TrialRow
from weedlens.survey.trial_table import folded


@dataclass(frozen=True)
class Matching:
    """`strays` pairs each row that fits no one photo with the reason."""

    rows: dict[str, TrialRow]
    strays: list[tuple[TrialRow, str]]
    unlisted: list[str]


def match_rows(rows: Sequence[TrialRow], photo_names: Sequence[str]) -> Matching:
    """By the whole name, else without folders, else without the extension too; in any letter case."""
    spellings = [
        lambda path: path.as_posix(),
        lambda path: folded(path.as_posix()),
        lambda path: folded(path.name),
        lambda path: re.sub(r"\.[a-z]{3,4}$", "", folded(path.name)),
    ]
    indexes: list[defaultdict[str, list[str]]] = [defaultdict(list) for _ in spellings]
    for photo in photo_names:
        for spelling, index in zip(spellings, indexes, strict=True):
            index[spelling(PurePosixPath(photo))].append(photo)
    claims: defaultdict[str, list[tuple[int, TrialRow]]] = defaultdict(list)
    strays = []
    for row in rows:
        path = PurePosixPath(row.photo.replace("\\", "/"))
        found = (
            (n, index.get(spell(path), []))
            for n, (spell, index) in enumerate(zip(spellings, indexes, strict=True))
        )
        fits = ((looseness, [p for p in photos if _same_folders(path, p)]) for looseness, photos in found)
        looseness, photos = next((fit for fit in fits if fit[1]), (0, []))
        if len(photos) == 1:
            claims[photos[0]].append((looseness, row))
        else:
            strays.append(
                (row, f"it fits {' and '.join(photos[:3])}" if photos else "no photo has this name")
            )
    matched = {}
    for photo, claimed in claims.items():
        closest = min(looseness for looseness, _ in claimed)
        strays += [(row, "no photo has this name") for looseness, row in claimed if looseness > closest]
        rivals = [row for looseness, row in claimed if looseness == closest]
        if len({(r.plot, r.block, r.treatment, r.latitude, r.longitude) for r in rivals}) == 1:
            matched[photo] = rivals[0]
        else:
            lines = " and ".join(str(row.line) for row in rivals[:5])
            strays += [(row, f"lines {lines} disagree about {photo}") for row in rivals]
    unlisted = [photo for photo in photo_names if photo not in matched]
    return Matching(matched, sorted(strays, key=lambda stray: stray[0].line), unlisted)


def _same_folders(path: PurePosixPath, photo: str) -> bool:
    """Either may name fewer folders, but east/1.jpg is not west/1.jpg."""
    pairs = zip(path.parent.parts[::-1], PurePosixPath(photo).parent.parts[::-1], strict=False)
    return all(folded(first) == folded(second) for first, second in pairs)
