"""The lab over HTTP. A plain request is far quicker than Gradio's queue or a Streamlit rerun."""

import asyncio
import logging
import re
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from tempfile import SpooledTemporaryFile
from typing import IO, Any

from pydantic import ValidationError
from pydantic_core import to_json
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route

from weedlens.errors import WeedlensError
from weedlens.process import core_count
from weedlens_app import wording
from weedlens_app.lab.questions import HeatQuestion, Json, Question
from weedlens_app.lab.service import Lab
from weedlens_app.lab.visitors import Expired, Visitor
from weedlens_app.settings import MEGABYTE
from weedlens_app.web.receiving import TooLarge, file_name, receive_body

# Another site's page cannot send this header, and nobody can guess its value.
TOKEN_HEADER, TOKEN = "x-weedlens-visitor", re.compile(r"[0-9a-f]{32}")


class Lane:
    """A few threads and a bounded queue, so that slow work never holds up the sliders."""

    def __init__(self, threads: int, most_waiting: int) -> None:
        self.pool, self.free = ThreadPoolExecutor(threads), threads + most_waiting


@dataclass(frozen=True)
class Action:
    """`work` takes the visitor, the query's parameters and the body.

    With a `tiled_lane`, one visitor's wide frame does not hold up another's close-up.
    """

    lane: Lane
    work: Callable[[Visitor, Mapping[str, str], bytes], Json]
    most_mb: int = 1
    tiled_lane: Lane | None = None


def lab_route(lab: Lab) -> Route:
    actions = _actions(lab)

    def perform(action: Action, token: str, query: Mapping[str, str], body: IO[bytes]) -> Response:
        visitor = lab.visitors.find(token)
        answer = action.work(visitor, query, body.read())
        lab.visitors.keep(token, visitor)
        return _json(answer)

    async def answer(request: Request) -> Response:
        action, token = actions.get(request.path_params["action"]), request.headers.get(TOKEN_HEADER, "")
        if not action or not TOKEN.fullmatch(token):
            return _json({"error": "The lab does not know this request; load the page again."}, 400)
        bench = lab.visitors.find(token).bench
        lane = action.tiled_lane if action.tiled_lane and bench and bench.tiled else action.lane
        if lane.free <= 0:
            return _json({"error": wording.BUSY}, 503)
        lane.free -= 1
        try:
            with SpooledTemporaryFile(MEGABYTE) as body:
                await receive_body(request, body, action.most_mb)
                job = lane.pool.submit(perform, action, token, request.query_params, body)
                return await asyncio.wrap_future(job)
        except Exception as error:
            return _refusal(error)
        finally:
            lane.free += 1

    return Route("/weedlens/lab/{action}", answer, methods=["POST"])


def _actions(lab: Lab) -> dict[str, Action]:
    limits = lab.settings.limits
    quick, files, slow, tiled, fetching = (Lane(threads, limits.waiting) for threads in (2, 2, 1, 1, 1))
    live = Lane(min(max(core_count(), 2), 4), limits.waiting)
    question = Question.model_validate_json

    def labels(visitor: Visitor, query: Mapping[str, str], data: bytes) -> Json:
        return lab.add_labels(visitor, question(query.get("question", "")), file_name(query), data)

    return {
        "status": Action(quick, lambda visitor, *_: lab.status(visitor)),
        "catalogue": Action(quick, lambda visitor, *_: lab.catalogue(visitor)),
        "scores": Action(quick, lambda visitor, *_: lab.scores(visitor)),
        "examples": Action(files, lambda visitor, *_: lab.examples(visitor)),
        "samples": Action(fetching, lambda visitor, *_: lab.examples(visitor, download=True)),
        "example": Action(files, lambda visitor, query, _: lab.open_example(visitor, query.get("name", ""))),
        "photo": Action(
            files, lambda v, query, data: lab.open_photo(v, file_name(query), data), limits.upload_mb
        ),
        "model": Action(
            slow, lambda v, query, data: lab.add_model(v, file_name(query), data), limits.upload_mb
        ),
        "labels": Action(files, labels),
        "detail": Action(files, lambda visitor, _, body: lab.detail(visitor, question(body))),
        "look": Action(live, lambda visitor, _, body: lab.look(visitor, question(body)), tiled_lane=tiled),
        "curves": Action(slow, lambda visitor, _, body: lab.curves(visitor, question(body))),
        "heat": Action(
            slow, lambda visitor, _, body: lab.heat(visitor, HeatQuestion.model_validate_json(body))
        ),
    }


def _refusal(error: Exception) -> Response:
    if isinstance(error, WeedlensError):
        return _json({"error": str(error)}, {Expired: 410, TooLarge: 413}.get(type(error), 422))
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        return _json({"error": f"{' '.join(map(str, first['loc'])) or 'Request'}: {first['msg']}."}, 422)
    if not isinstance(error, ClientDisconnect):
        logging.getLogger(__name__).error("The lab failed.", exc_info=error)
    return _json({"error": wording.FAULT}, 500)


def _json(content: Any, status: int = 200) -> Response:
    return Response(to_json(content), status, media_type="application/json")
