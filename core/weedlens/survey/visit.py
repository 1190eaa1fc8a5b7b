"""A scouting visit: its photos, the model's results and people's changes, saved as they happen."""

import hashlib
import json
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, closing
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from weedlens.errors import WeedlensError
from weedlens.models.description import PlantClass, Role
from weedlens.survey import visit_file
from weedlens.survey.edits import Edit, refuse_overwriting
from weedlens.survey.history import Change, values_after
from weedlens.survey.records import PhotoRecord, Result, TrialRow, VisitSettings
from weedlens.survey.review import Review
from weedlens.survey.species import ALL_WEEDS
from weedlens.survey.visit_file import Damaged

LONGEST_CLASS_NAME = 60
_EDIT: TypeAdapter[Edit] = TypeAdapter(Edit)


@dataclass(frozen=True)
class Reviewer:
    name: str
    session: str


@dataclass(frozen=True)
class NewPhoto:
    """A photo that has been read and measured: see `intake`."""

    record: PhotoRecord
    data: bytes
    thumbnail: bytes
    cover_grid: bytes
    likeness: bytes


class Visit:
    """Holds only its path, so threads and processes can share a visit. Per-photo calls read one photo."""

    def __init__(self, path: Path, name: str | None = None, thorough: bool = False) -> None:
        self.path, self.name = path, name or path.name
        visit_file.check(path, self.name, thorough)

    @classmethod
    def create(cls, path: Path, **settings: Any) -> "Visit":
        checked = _validated(VisitSettings.model_validate, settings)
        if path.exists():
            raise WeedlensError(f"{path.name} exists already; choose another name.")
        visit_file.create(path)
        visit = cls(path)
        visit.configure(**dict(checked))
        return visit

    def _reading(self) -> AbstractContextManager[sqlite3.Connection]:
        return visit_file.transaction(self.path, self.name)

    def _writing(self) -> AbstractContextManager[sqlite3.Connection]:
        return visit_file.transaction(self.path, self.name, writing=True)

    def copy_to(self, path: Path) -> None:
        """A whole, consistent copy, even while others are editing."""
        with self._reading() as database, closing(sqlite3.connect(path)) as copy:
            database.backup(copy)

    # Settings

    def settings(self) -> VisitSettings:
        with self._reading() as database:
            return _settings(database)

    def configure(self, **changes: Any) -> None:
        """Change these settings and no others."""
        with self._writing() as database:
            _configure(database, changes)

    def set_threshold(self, label: str, per_m2: float | None) -> None:
        with self._writing() as database:
            thresholds = _settings(database).thresholds | {label: per_m2}
            _configure(database, {"thresholds": {k: v for k, v in thresholds.items() if v is not None}})

    def add_class(self, name: str, role: Role = "weed") -> PlantClass:
        """Returns the class of that name, in any letter case, if there is one already."""
        name = " ".join(name.split())
        if not 0 < len(name) <= LONGEST_CLASS_NAME or name.casefold() == ALL_WEEDS:
            raise WeedlensError(f"Give the class a name of its own, of 1 to {LONGEST_CLASS_NAME} characters.")
        plant = _validated(PlantClass.model_validate, {"name": name, "role": role})
        with self._writing() as database:
            settings = _settings(database)
            for known in settings.all_classes:
                if known.name.casefold() == name.casefold():
                    return known
            _configure(database, {"classes": (*settings.classes, plant)})
        return plant

    def remove_class(self, name: str) -> None:
        with self._writing() as database:
            for review in self._reviews(database):
                if any(plant.label == name for plant in review.corrections.plants.values()):
                    raise WeedlensError(f"{name} is used on {review.photo.name}; relabel it there first.")
            _configure(database, {"classes": [c for c in _settings(database).classes if c.name != name]})

    # Photos

    def add(self, photo: NewPhoto) -> int | None:
        """The new id, or None if this very file is there under this name. Another one gets a new name."""
        record, number = photo.record, 1
        stem, dot, suffix = record.name.rpartition(".") if "." in record.name else (record.name, "", "")
        with self._writing() as database:
            database.execute("DELETE FROM refusals WHERE name = ?", [record.name])
            while row := database.execute(
                "SELECT record FROM photos WHERE name = ?", [record.name]
            ).fetchone():
                if PhotoRecord.model_validate_json(row[0]).sha256 == record.sha256:
                    return None
                number += 1
                record = record.model_copy(update={"name": f"{stem} ({number}){dot}{suffix}"})
            row = (record.name, record.model_dump_json(), photo.cover_grid)
            photo_id = database.execute("INSERT INTO photos VALUES (NULL, ?, ?, ?)", row).lastrowid
            database.execute("INSERT INTO looks VALUES (?, ?)", [photo_id, photo.likeness])
            database.execute("INSERT INTO thumbnails VALUES (?, ?)", [photo_id, photo.thumbnail])
            database.execute("INSERT INTO originals VALUES (?, ?)", [photo_id, photo.data])
        return photo_id

    def refuse(self, name: str, message: str) -> None:
        with self._writing() as database:
            database.execute("INSERT OR REPLACE INTO refusals VALUES (?, ?)", [name, message])

    def refusals(self) -> dict[str, str]:
        return {str(name): str(why) for name, why in self._rows("SELECT name, message FROM refusals")}

    def photo_count(self) -> int:
        return int(self._rows("SELECT count(*) FROM photos")[0][0])

    def likenesses(self) -> list[tuple[str, bytes]]:
        return self._rows(
            "SELECT name, CAST(likeness AS BLOB) FROM photos JOIN looks ON photo = id ORDER BY id"
        )

    def thumbnail(self, photo_id: int) -> bytes:
        return self._blob("SELECT CAST(jpeg AS BLOB) FROM thumbnails WHERE photo = ?", photo_id)

    def original(self, review: Review) -> bytes:
        """The file as it came."""
        data = self._blob("SELECT CAST(data AS BLOB) FROM originals WHERE photo = ?", review.id)
        if hashlib.sha256(data).hexdigest() != review.photo.sha256:
            raise Damaged(f"{review.photo.name} in {self.name}")
        return data

    # Results and reviews

    def unseen_by(self, model_key: str) -> list[int]:
        query = (
            "SELECT id FROM photos WHERE NOT EXISTS (SELECT 1 FROM results WHERE photo = id AND model = ?)"
        )
        return [photo_id for (photo_id,) in self._rows(query + " ORDER BY id", model_key)]

    def save_result(self, photo_id: int, model_key: str, result: Result) -> None:
        """The first result stays, because corrections refer to its boxes by number."""
        with self._writing() as database:
            row = [photo_id, model_key, result.model_dump_json()]
            database.execute("INSERT OR IGNORE INTO results VALUES (?, ?, ?)", row)

    def review(self, photo_id: int) -> Review:
        with self._reading() as database:
            return self._review(database, photo_id, _settings(database))

    def reviews(self) -> list[Review]:
        with self._reading() as database:
            return self._reviews(database)

    def edit(self, photo_id: int, edit: Edit | dict[str, Any], reviewer: Reviewer, seen: int) -> Review:
        """Save one edit. `seen` is the photo's revision on the reviewer's screen. It is safe on return."""
        deed = _validated(_EDIT.validate_python, edit)
        with self._writing() as database:
            review = self._review(database, photo_id, _settings(database))
            summary, values, undoes = deed.effect(review, reviewer.name)
            now = values_after(review.history)
            if undoes is None and all(now.get(target) == value for target, value in values.items()):
                return review
            refuse_overwriting(review, values, reviewer.session, seen)
            change = Change(
                id=database.execute("SELECT coalesce(max(id), 0) + 1 FROM changes").fetchone()[0],
                reviewer=reviewer.name,
                session=reviewer.session,
                at=datetime.now(UTC).isoformat(timespec="seconds"),
                summary=summary,
                values=values,
                undoes=undoes,
            )
            row = [change.id, photo_id, change.model_dump_json()]
            database.execute("INSERT INTO changes VALUES (?, ?, ?)", row)
            review = replace(review, history=(*review.history, change))
            _keep_classes(database, review)
        return review

    # The trial table

    def trial(self) -> list[TrialRow]:
        with self._reading() as database:
            return [TrialRow.model_validate_json(row) for (row,) in database.execute("SELECT row FROM trial")]

    def set_trial(self, rows: Sequence[TrialRow]) -> None:
        with self._writing() as database:
            database.execute("DELETE FROM trial")
            database.executemany(
                "INSERT INTO trial VALUES (?, ?)", [(r.line, r.model_dump_json()) for r in rows]
            )

    def _rows(self, query: str, *values: str | int) -> list[Any]:
        with self._reading() as database:
            return database.execute(query, values).fetchall()

    def _blob(self, query: str, photo_id: int) -> bytes:
        if not (rows := self._rows(query, photo_id)):
            raise Damaged(self.name)
        return bytes(rows[0][0])

    def _reviews(self, database: sqlite3.Connection) -> list[Review]:
        settings, ids = _settings(database), database.execute("SELECT id FROM photos ORDER BY id").fetchall()
        return [self._review(database, photo_id, settings) for (photo_id,) in ids]

    def _review(self, database: sqlite3.Connection, photo_id: int, settings: VisitSettings) -> Review:
        query = (
            "SELECT record, CAST(cover_grid AS BLOB), result FROM photos "
            "LEFT JOIN results ON photo = id AND model = ? WHERE id = ?"
        )
        if not (row := database.execute(query, [settings.model and settings.model.key, photo_id]).fetchone()):
            raise WeedlensError(f"This visit has no photo number {photo_id}.")
        record, cover_grid, result = row
        changes = database.execute("SELECT change FROM changes WHERE photo = ? ORDER BY id", [photo_id])
        review = Review(
            photo_id,
            PhotoRecord.model_validate_json(record),
            settings,
            None if result is None else Result.model_validate_json(result),
            tuple(Change.model_validate_json(change) for (change,) in changes),
            cover_grid,
        )
        if not review.sound:
            raise Damaged(self.name)
        return review


def _settings(database: sqlite3.Connection) -> VisitSettings:
    (stated,) = database.execute("SELECT json_group_object(name, json(value)) FROM settings").fetchone()
    return VisitSettings.model_validate_json(stated)


def _configure(database: sqlite3.Connection, changes: dict[str, Any]) -> None:
    values = _validated(VisitSettings.model_validate, changes).model_dump(mode="json")
    rows = [(name, json.dumps(values[name])) for name in changes]
    database.executemany("INSERT OR REPLACE INTO settings VALUES (?, ?)", rows)


def _keep_classes(database: sqlite3.Connection, review: Review) -> None:
    """A class that a person has used stays with the visit when its model goes."""
    settings, used = review.settings, {plant.label for plant in review.corrections.plants.values()}
    if used - {plant.name for plant in settings.all_classes}:
        raise WeedlensError("That would bring back a class that has been removed; add the class first.")
    if new := [
        plant for plant in settings.all_classes if plant.name in used and plant not in settings.classes
    ]:
        _configure(database, {"classes": (*settings.classes, *new)})


def _validated(validate: Callable[[Any], Any], value: Any) -> Any:
    try:
        return validate(value)
    except ValidationError as error:
        fault = error.errors()[0]
        place, cause = (
            fault["loc"][-1] if fault["loc"] else "edit",
            fault["msg"].removeprefix("Value error, "),
        )
        raise WeedlensError(f"The {place} cannot be saved: {cause[0].lower()}{cause[1:]}.") from None
