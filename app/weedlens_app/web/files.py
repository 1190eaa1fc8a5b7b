"""Routes that answer with files: the viewer, plotly's script and the source."""

from importlib.resources import files
from pathlib import Path

from starlette.requests import Request
from starlette.responses import FileResponse, PlainTextResponse, RedirectResponse, Response
from starlette.routing import Route

from weedlens_app.settings import Settings
from weedlens_app.web.source import source_zip

VIEWER_DIR = Path(__file__).parents[1] / "viewer"
MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}


def file_routes(settings: Settings) -> list[Route]:
    async def viewer(request: Request) -> Response:
        served = {path.name: path for path in VIEWER_DIR.iterdir() if path.suffix in MEDIA_TYPES}
        if not (path := served.get(request.path_params["name"])):
            return PlainTextResponse("There is no such file.", 404)
        return FileResponse(path, media_type=MEDIA_TYPES[path.suffix], headers={"cache-control": "no-cache"})

    async def plotly(_: Request) -> Response:
        path = str(files("plotly") / "package_data" / "plotly.min.js")
        return FileResponse(path, media_type=MEDIA_TYPES[".js"], headers={"cache-control": "max-age=86400"})

    def source(_: Request) -> Response:
        if settings.source_url:
            return RedirectResponse(settings.source_url)
        attachment = {"content-disposition": 'attachment; filename="weedlens-source.zip"'}
        return Response(source_zip(), media_type="application/zip", headers=attachment)

    return [
        Route("/weedlens/viewer/{name}", viewer),
        Route("/weedlens/plotly.js", plotly),
        Route("/weedlens/source", source),
        Route("/weedlens/health", PlainTextResponse("ok")),
    ]
