"""A photo's history: a list of changes that only grows. Its present state is their sum."""

from collections.abc import Iterable, Sequence
from typing import Any

from weedlens.models.description import Frozen
from weedlens.survey.records import Corrections

PLANT = "plant/"

# A field of `Corrections`, or PLANT and a plant's key, to its new value as JSON; None clears it.
Values = dict[str, Any]


class Change(Frozen):
    """`session` tells two browsers apart even if both give one name. `undoes` is an earlier change's id."""

    id: int
    reviewer: str
    session: str
    at: str
    summary: str
    values: Values
    undoes: int | None = None


def values_after(history: Iterable[Change]) -> Values:
    values: Values = {}
    for change in history:
        values |= change.values
    return {target: value for target, value in values.items() if value is not None}


def corrections_from(values: Values) -> Corrections:
    plants = {target.removeprefix(PLANT): v for target, v in values.items() if target.startswith(PLANT)}
    return Corrections.model_validate(values | {"plants": plants})


def last_undoable(history: Sequence[Change], reviewer: str) -> Change | None:
    """The reviewer's latest change that still stands."""
    undone = {change.undoes for change in history}
    standing = (c for c in reversed(history) if c.undoes is None and c.id not in undone)
    return next((change for change in standing if change.reviewer == reviewer), None)
