"""Taking photos into a visit: reading each once, measuring it, and noticing duplicates."""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Literal

import cv2
import numpy as np
from numpy.typing import NDArray

from weedlens.errors import WeedlensError
from weedlens.parallel import in_parallel
from weedlens.photos.pixels import fit
from weedlens.photos.reader import read_photo
from weedlens.survey.cover import WORKING_PX, cover_grid, cover_pct, green_mask, working_copy
from weedlens.survey.pictures import jpeg
from weedlens.survey.records import PhotoRecord
from weedlens.survey.visit import NewPhoto, Visit

THUMBNAIL_PX = 360
LIKENESS_CELLS = 32
DUPLICATE_FROM = 0.95

Outcome = Literal["added", "there already", "refused"]
# A name, and what fetches the file's bytes or refuses them.
Arrival = tuple[str, Callable[[], bytes]]


def add_photos(visit: Visit, arrivals: Iterable[Arrival]) -> Iterator[Outcome]:
    """Store each photo as it is read, a few at a time. The visit keeps the reason for each refusal."""
    known = {name: _vector(data) for name, data in visit.likenesses() if len(data) == LIKENESS_CELLS**2}
    for name, photo in in_parallel(_try_to_measure, arrivals):
        if isinstance(photo, str):
            visit.refuse(name, photo)
            yield "refused"
            continue
        vector = _vector(photo.likeness)
        twin = next((other for other, likeness in known.items() if likeness @ vector > DUPLICATE_FROM), None)
        photo_id = visit.add(replace(photo, record=photo.record.model_copy(update={"duplicate_of": twin})))
        if photo_id is None:
            yield "there already"
        else:
            known[visit.review(photo_id).photo.name] = vector  # The visit may have renamed it.
            yield "added"


def measure(name: str, data: bytes) -> NewPhoto:
    photo = read_photo(data, longest_px=WORKING_PX, name=name)
    rgb, camera = working_copy(photo.rgb), photo.metadata
    mask, grey = green_mask(rgb), cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY).astype(np.float32)
    record = PhotoRecord(
        name=name,
        sha256=hashlib.sha256(data).hexdigest(),
        size_wh=photo.size_wh,
        green_cover_pct=cover_pct(mask),
        blur=blur(grey),
        latitude=camera.latitude,
        longitude=camera.longitude,
        taken=camera.taken.isoformat(" ") if camera.taken else None,
        focal_length_35mm=camera.focal_length_35mm,
    )
    return NewPhoto(record, data, jpeg(fit(rgb, THUMBNAIL_PX), 78), cover_grid(mask), _likeness(grey))


def blur(grey: NDArray[np.float32]) -> float:
    """The share of the contrast between neighbours that survives more blurring, in the worse direction."""
    shares = []
    for axis, window in enumerate([(1, 9), (9, 1)]):
        before, after = (np.abs(np.diff(image, axis=axis)) for image in (grey, cv2.blur(grey, window)))
        shares.append(np.minimum(before, after).sum() / max(before.sum(), 1e-6))
    return min(float(max(shares)), 1)


def _try_to_measure(arrival: Arrival) -> tuple[str, NewPhoto | str]:
    name, fetch = arrival
    try:
        return name, measure(name, fetch())
    except WeedlensError as error:
        return name, str(error)
    except OSError as error:
        return name, f"{name} cannot be opened: {error.strerror}."


def _likeness(grey: NDArray[np.float32]) -> bytes:
    """Coarse detail without the broad shading that unrelated photos share."""
    small = cv2.resize(grey, (LIKENESS_CELLS, LIKENESS_CELLS), interpolation=cv2.INTER_AREA)
    detail = small - cv2.blur(small, (5, 5))
    return bytes(np.rint(detail * 127 / max(np.abs(detail).max(), 1)).astype(np.int8).tobytes())


def _vector(likeness: bytes) -> NDArray[np.float32]:
    vector = np.frombuffer(likeness, np.int8).astype(np.float32)
    return vector / max(float(np.linalg.norm(vector)), 1)
