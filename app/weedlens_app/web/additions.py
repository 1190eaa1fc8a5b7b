"""All that weedlens adds to a front end's server."""

from typing import Any

from starlette.middleware import Middleware

from weedlens_app.settings import Settings
from weedlens_app.web.files import file_routes
from weedlens_app.web.password import PasswordGate


def additions(settings: Settings, *inner: Middleware) -> dict[str, Any]:
    """Keyword arguments for a Starlette app. `inner` is the front end's own middleware."""
    return {
        "routes": [*file_routes(settings)],
        "middleware": [Middleware(PasswordGate, password=settings.password), *inner],
    }
