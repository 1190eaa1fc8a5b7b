"""The viewer's own line to a visit: an edit waits for no page, and a photo goes straight to disk."""

import io
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, Literal

from pydantic import BaseModel, Field, ValidationError
from starlette.background import BackgroundTask
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, JSONResponse, Response
from starlette.routing import Route

from weedlens.errors import WeedlensError
from weedlens.models.description import Role
from weedlens.survey.intake import add_photos
from weedlens.survey.labels import write_labels_zip
from weedlens.survey.records import Name
from weedlens.survey.shelf import Shelf
from weedlens.survey.visit import Reviewer, Visit
from weedlens.survey.visit_file import SUFFIX
from weedlens_app.report.wording import file_stem
from weedlens_app.settings import MEGABYTE, Limits, Settings
from weedlens_app.streamlit_ui.visits import views
from weedlens_app.streamlit_ui.visits.desk import PUBLIC_VISITOR_MB, Desk, desk_of
from weedlens_app.sweeping import sweep_in_background
from weedlens_app.web.receiving import receive_body

PREFIX = "weedlens/visits"
MESSAGE_MB = 2
KEPT = {"cache-control": "private, max-age=3600"}


class EditMessage(BaseModel):
    edit: dict[str, Any]
    reviewer: Name = Field(min_length=1)
    session: Name
    seen: int


class ClassMessage(BaseModel):
    name: str
    role: Role = "weed"


@dataclass(frozen=True)
class Call:
    desk: Desk
    shelf: Shelf
    request: Request
    body: IO[bytes]
    size_bytes: int

    @property
    def visit(self) -> Visit:
        return self.desk.open(self.shelf, self.request.path_params["key"])

    @property
    def photo_id(self) -> int:
        return min(int(self.request.path_params["photo"]), 2**62)

    def query(self, name: str) -> str:
        return self.request.query_params.get(name, "")[:1000]

    def original(self) -> bytes:
        return self.visit.original(self.visit.review(self.photo_id))


def visit_routes(settings: Settings) -> list[Route]:
    desk, limits = desk_of(settings), settings.limits
    if settings.public:
        sweep_in_background(desk.sweep)

    def route(method: str, path: str, answer: Callable[[Call], Any], body_mb: int = MESSAGE_MB) -> Route:
        async def endpoint(request: Request) -> Response:
            if (shelf := desk.shelf(request.path_params["ticket"])) is None:
                return JSONResponse(
                    {"problem": "This address is not the server's own; reload the page."}, 403
                )
            try:
                with tempfile.SpooledTemporaryFile(16 * MEGABYTE) as body:
                    size_bytes = await receive_body(request, body, body_mb)
                    reply = await run_in_threadpool(answer, Call(desk, shelf, request, body, size_bytes))
            except WeedlensError as error:
                return JSONResponse({"problem": str(error)}, 409)
            except (ValidationError, ClientDisconnect):
                return JSONResponse({"problem": "That request was incomplete; reload the page."}, 400)
            return (
                reply
                if isinstance(reply, Response)
                else JSONResponse(reply, headers={"cache-control": "no-store"})
            )

        return Route(f"/{PREFIX}/{{ticket}}{path}", endpoint, methods=[method])

    photo = "/{key}/photos/{photo:int}"
    return [
        route("POST", "", _receive_visit, PUBLIC_VISITOR_MB if settings.public else limits.disk_mb),
        route("GET", "/{key}/file", _visit_file),
        route("GET", "/{key}/labels", _labels),
        route("GET", "/{key}/progress", _progress),
        route("POST", "/{key}/classes", _add_class),
        route("GET", "/{key}/photos", _gallery),
        route("POST", "/{key}/photos", _add_photo, limits.upload_mb),
        route("GET", photo, _sheet),
        route("POST", photo, _edit),
        route("POST", f"{photo}/frame-for-all", _share_frame),
        route("GET", f"{photo}/thumbnail", lambda call: _image(call.visit.thumbnail(call.photo_id))),
        route(
            "GET", f"{photo}/picture", lambda call: _image(views.picture(call.original(), views.SCREEN_PX))
        ),
        route("GET", f"{photo}/zoomed", lambda call: _image(views.picture(call.original(), views.ZOOMED_PX))),
        route("GET", f"{photo}/cover", lambda call: _image(views.cover_overlay(call.original()), "png")),
    ]


def _receive_visit(call: Call) -> dict[str, str]:
    call.desk.make_room(call.shelf, call.size_bytes, new_visit=True)
    limits = call.desk.settings.limits
    visit = call.shelf.receive(call.body, call.query("name") or "That file")
    try:
        if visit.photo_count() > limits.batch_photos:
            raise WeedlensError(f"A visit on this server holds {limits.batch_photos:,} photos at most.")
        for review in visit.reviews() if call.desk.settings.public else ():
            _admit(review.photo.name, visit.original(review), limits)
    except WeedlensError:
        call.shelf.delete(visit.path.stem)
        raise
    return {"outcome": "added", "key": visit.path.stem}


def _add_photo(call: Call) -> dict[str, str]:
    visit, limits, name = call.visit, call.desk.settings.limits, call.query("name") or "photo"
    if visit.photo_count() >= limits.batch_photos:
        raise WeedlensError(
            f"A visit holds {limits.batch_photos:,} photos at most; start another for the rest."
        )
    call.desk.make_room(call.shelf, call.size_bytes)
    (outcome,) = add_photos(visit, [(name, lambda: _admit(name, call.body.read(), limits))])
    call.desk.progress(visit)
    return {"outcome": outcome}


def _admit(name: str, data: bytes, limits: Limits) -> bytes:
    limits.check_pixels(io.BytesIO(data), name)
    return data


def _progress(call: Call) -> dict[str, Any]:
    waiting, fault = call.desk.progress(call.visit)
    return {"waiting": waiting, "fault": fault}


def _gallery(call: Call) -> dict[str, Any]:
    return {**_progress(call), "cards": views.cards(call.visit.reviews())}


def _sheet(call: Call) -> dict[str, Any]:
    return views.sheet(call.visit.review(call.photo_id), call.query("reviewer"))


def _edit(call: Call) -> dict[str, Any]:
    message = EditMessage.model_validate_json(call.body.read())
    call.desk.make_room(call.shelf, call.size_bytes, correction=True)
    review = call.visit.edit(
        call.photo_id, message.edit, Reviewer(message.reviewer, message.session), message.seen
    )
    return views.sheet(review, message.reviewer)


def _add_class(call: Call) -> dict[str, Any]:
    message = ClassMessage.model_validate_json(call.body.read())
    call.desk.make_room(call.shelf, call.size_bytes, correction=True)
    return call.visit.add_class(message.name, message.role).model_dump()


def _share_frame(call: Call) -> dict[str, Any]:
    review = call.visit.review(call.photo_id)
    if review.frame and review.area_m2 != review.settings.frame_m2:
        raise WeedlensError(
            f"This frame is {review.area_m2:g} m², but the visit's is {review.settings.frame_m2:g} m²; "
            "set the visit's frame area on the Photos page first."
        )
    call.visit.configure(frame=review.frame)
    return {}


def _visit_file(call: Call) -> Response:
    return _download(call.visit, SUFFIX, call.visit.copy_to)


def _labels(call: Call) -> Response:
    layout: Literal["yolo", "coco"] = "coco" if call.query("layout") == "coco" else "yolo"
    return _download(call.visit, f"-{layout}.zip", lambda path: write_labels_zip(call.visit, layout, path))


def _download(visit: Visit, ending: str, write: Callable[[Path], None]) -> Response:
    """Through a file beside the visit, since a visit can be larger than the memory."""
    scratch = tempfile.TemporaryDirectory(prefix=".download-", dir=visit.path.parent)
    write(path := Path(scratch.name) / "download")
    name, done = file_stem(visit.settings()) + ending, BackgroundTask(scratch.cleanup)
    return FileResponse(path, media_type="application/octet-stream", filename=name, background=done)


def _image(data: bytes, kind: str = "jpeg") -> Response:
    return Response(data, media_type=f"image/{kind}", headers={**KEPT, "x-content-type-options": "nosniff"})
