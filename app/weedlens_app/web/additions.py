"""All that weedlens adds to a front end's server."""

from collections.abc import Sequence
from typing import Any

from starlette.middleware import Middleware
from starlette.routing import Route

from weedlens_app.lab.service import Lab
from weedlens_app.settings import Settings
from weedlens_app.web.files import file_routes
from weedlens_app.web.host_names import LocalNamesOnly
from weedlens_app.web.lab_route import lab_route
from weedlens_app.web.password import PasswordGate


def additions(settings: Settings, guard: Middleware, routes: Sequence[Route] = ()) -> dict[str, Any]:
    """Starts a lab, and gives a Starlette app's keyword arguments. The rest is the front end's own."""
    lab = Lab(settings)
    lab.start()
    gate = (
        Middleware(PasswordGate, password=settings.password)
        if settings.shared
        else Middleware(LocalNamesOnly)
    )
    return {"routes": [*file_routes(settings), lab_route(lab), *routes], "middleware": [gate, guard]}
