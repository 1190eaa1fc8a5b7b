"""What a reviewer can do to a photo, and the change that each deed makes."""

from typing import Annotated, Literal, NamedTuple

from pydantic import Field, StringConstraints

from weedlens.errors import WeedlensError
from weedlens.models.description import Frozen
from weedlens.survey.history import PLANT, Values, last_undoable, values_after
from weedlens.survey.records import Correction, Note, Suggestion, Xyxy
from weedlens.survey.review import Review
from weedlens.survey.scale import Frame, Scale

DRAWN = "drawn/"
STALE = "The suggestions for this photo have changed, so that was not saved; look at it again."


class Conflict(WeedlensError):
    """The photo is no longer as the reviewer saw it. Nothing was saved."""


class Effect(NamedTuple):
    summary: str
    values: Values
    undoes: int | None = None


class PlantEdit(Frozen):
    """Accept, reject, relabel or move a plant; or, with a new key that starts with DRAWN, add one."""

    action: Literal["plant"] = "plant"
    key: Annotated[str, StringConstraints(max_length=300)]
    kept: bool = True
    label: str | None = None
    xyxy: tuple[float, float, float, float] | None = None

    def effect(self, review: Review, by: str) -> Effect:
        if self.label is not None and self.label not in [c.name for c in review.settings.all_classes]:
            raise WeedlensError(f"This visit has no class {self.label!r}; add it first.")
        xyxy, target = self.xyxy and _clipped(self.xyxy, review.photo.size_wh), PLANT + self.key
        if (before := review.corrections.plants.get(self.key)) is None:
            if self.key.startswith(DRAWN) and xyxy and self.label:
                drawn = Correction(xyxy=xyxy, label=self.label, by=by)
                return Effect(f"added {self.label}", {target: drawn.model_dump(mode="json")})
            if (suggestion := review.suggestions(0).get(self.key)) is None:
                raise Conflict(STALE)
            before = _accepted(suggestion, by)
        if not self.kept and before.origin is None:
            return Effect(f"removed {before.label}", {target: None})
        news = {"xyxy": xyxy or before.xyxy, "label": self.label or before.label, "kept": self.kept, "by": by}
        after = before.model_copy(update=news)
        if after.label != before.label:
            summary = f"relabelled {before.label} as {after.label}"
        elif after.xyxy != before.xyxy:
            summary = f"adjusted the box of {after.label}"
        else:
            summary = f"{'accepted' if after.kept else 'rejected'} {after.label}"
        return Effect(summary, {target: after.model_dump(mode="json")})


class Check(Frozen):
    """Confirm the photo, accepting exactly the suggestions that were on the reviewer's screen."""

    action: Literal["check"] = "check"
    shown: tuple[str, ...] = ()

    def effect(self, review: Review, by: str) -> Effect:
        known = review.suggestions(0)
        if any(key not in known for key in self.shown):
            raise Conflict(STALE)
        accepted = review.unanswered({key: known[key] for key in self.shown})
        plants = {PLANT + key: _accepted(s, by).model_dump(mode="json") for key, s in accepted.items()}
        return Effect("checked the photo", {"checked": by, **plants})


class Uncheck(Frozen):
    action: Literal["uncheck"] = "uncheck"

    def effect(self, review: Review, by: str) -> Effect:
        return Effect("reopened the photo", {"checked": None})


class SetNote(Frozen):
    action: Literal["note"] = "note"
    text: Note

    def effect(self, review: Review, by: str) -> Effect:
        return Effect("wrote a note" if self.text else "cleared the note", {"note": self.text or None})


class SetFrame(Frozen):
    action: Literal["frame"] = "frame"
    corners: Frame | None

    def effect(self, review: Review, by: str) -> Effect:
        corners = self.model_dump(mode="json")["corners"]
        return Effect("marked the frame" if corners else "removed the frame", {"frame": corners})


class SetScale(Frozen):
    action: Literal["scale"] = "scale"
    scale: Scale | None

    def effect(self, review: Review, by: str) -> Effect:
        scale = self.model_dump(mode="json")["scale"]
        return Effect(
            "set the photo's own scale" if scale else "went back to the visit's scale", {"scale": scale}
        )


class LeaveOut(Frozen):
    action: Literal["leave out"] = "leave out"
    left_out: bool = True

    def effect(self, review: Review, by: str) -> Effect:
        summary = "left the photo out" if self.left_out else "counted the photo again"
        return Effect(summary, {"left_out": self.left_out or None})


class Undo(Frozen):
    """Take back one's own latest change, unless someone else has built on it."""

    action: Literal["undo"] = "undo"

    def effect(self, review: Review, by: str) -> Effect:
        if (last := last_undoable(review.history, by)) is None:
            raise WeedlensError("You have no change to undo on this photo.")
        now, before = values_after(review.history), values_after(c for c in review.history if c.id < last.id)
        if any(now.get(target) != value for target, value in last.values.items()):
            raise Conflict("Someone else has changed that since, so it cannot be undone.")
        return Effect(
            f"undid: {last.summary}", {target: before.get(target) for target in last.values}, last.id
        )


Edit = Annotated[
    PlantEdit | Check | Uncheck | SetNote | SetFrame | SetScale | LeaveOut | Undo,
    Field(discriminator="action"),
]


def refuse_overwriting(review: Review, values: Values, session: str, seen: int) -> None:
    """Two reviewers may work on one photo, but neither undoes, or vouches for, what they have not seen."""
    checking = values.get("checked") is not None
    for change in reversed(review.history):
        if change.id > seen and change.session != session:
            of_plants = any(target.startswith(PLANT) for target in change.values)
            if change.values.keys() & values.keys() or (checking and of_plants):
                raise Conflict(
                    f"{change.reviewer} just {change.summary} on {review.photo.name}, so your change "
                    "was not saved. Look again, and repeat it if you still mean it."
                )


def _accepted(suggestion: Suggestion, by: str) -> Correction:
    return Correction(xyxy=suggestion.xyxy, label=suggestion.label, by=by, origin=suggestion)


def _clipped(xyxy: Xyxy, size_wh: tuple[int, int]) -> Xyxy:
    x1, y1, x2, y2 = (
        min(max(value, 0.0), float(side)) for value, side in zip(xyxy, size_wh * 2, strict=True)
    )
    if x2 - x1 < 1 or y2 - y1 < 1:
        raise WeedlensError("That box is empty or outside the photo; draw it again.")
    return x1, y1, x2, y2
