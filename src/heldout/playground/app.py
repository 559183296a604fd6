"""The playground's routes."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import vl_convert
from starlette.applications import Starlette
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, PlainTextResponse, RedirectResponse, Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from heldout.core.errors import InputError
from heldout.playground import page
from heldout.playground.form import Form
from heldout.playground.guard import guarded
from heldout.playground.jobs import Jobs
from heldout.playground.scene import Scene
from heldout.playground.scenes import diagnose, measure, predictions, split, table
from heldout.playground.traps import TRAPS
from heldout.playground.uploads import Uploads


@contextmanager
def playground() -> Iterator[ASGIApp]:
    """The web application. Uploads and their studies are removed when the block ends."""
    with TemporaryDirectory(prefix="heldout-play-", ignore_cleanup_errors=True) as folder:
        jobs = Jobs()
        try:
            yield guarded(Starlette(routes=_routes(Uploads(Path(folder)), jobs)))
        finally:
            jobs.stop()


def _routes(uploads: Uploads, jobs: Jobs) -> list[BaseRoute]:
    scenes = [split.SCENE, measure.SCENE, diagnose.SCENE, *TRAPS]
    scenes += [table.scene(uploads, jobs), predictions.scene(uploads)]

    def shown(scene: Scene) -> Callable[[Request], Response]:
        def respond(request: Request) -> Response:
            action = request.headers.get("x-action", "") if request.method == "POST" else ""
            form = Form(request.query_params, action)
            whole = "x-board" not in request.headers
            text = page.page(scene, scenes, form) if whole else page.board(scene, form)
            return HTMLResponse(text, headers={"Cache-Control": "no-store"})

        return respond

    async def upload(request: Request) -> Response:
        name, size = request.query_params.get("name", ""), request.headers.get("content-length", 0)
        try:
            return PlainTextResponse(await uploads.store(name, int(size), request.stream()))
        except InputError as error:
            return PlainTextResponse(str(error), 413)
        except OSError, ClientDisconnect:
            return PlainTextResponse("The file could not be stored. Check the free space.", 507)

    def report(request: Request) -> Response:
        document = jobs.saved_page(**request.path_params)
        if document is None:
            return PlainTextResponse("That report is no longer here. Run the table again.", 404)
        saved = {"Content-Disposition": 'attachment; filename="report.html"'}
        return HTMLResponse(document, headers={**saved, "Cache-Control": "no-store"})

    return [
        Route("/", lambda request: RedirectResponse(f"/split?{request.url.query}".rstrip("?"))),
        *(Route(scene.path, shown(scene), methods=["GET", "POST"]) for scene in scenes),
        Route("/upload", upload, methods=["POST"]),
        Route("/report/{token}/{column:int}", report),
        Route("/vega.js", _vega),
        Mount("/static", StaticFiles(packages=[("heldout.playground", "static")])),
    ]


def _vega(_: Request) -> Response:
    return Response(
        _bundle(), media_type="text/javascript", headers={"Cache-Control": "max-age=86400"}
    )


@cache
def _bundle() -> str:
    """Vega and Vega-Lite, from the copy inside vl-convert."""
    return vl_convert.javascript_bundle("window.vegaEmbed = vegaEmbed;")
