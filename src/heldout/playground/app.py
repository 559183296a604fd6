"""The playground's routes."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import vl_convert
from starlette.applications import Starlette
from starlette.requests import ClientDisconnect, Request
from starlette.responses import (
    FileResponse,
    HTMLResponse,
    PlainTextResponse,
    RedirectResponse,
    Response,
)
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from heldout.core.errors import InputError
from heldout.playground import page
from heldout.playground.form import Form
from heldout.playground.guard import Tokens, guarded
from heldout.playground.scene import Scene
from heldout.playground.scenes import diagnose, measure, predictions, split, study, table
from heldout.playground.studies.jobs import Jobs
from heldout.playground.studies.opened import opened
from heldout.playground.studies.shelf import Shelf, stamp_of
from heldout.playground.traps import TRAPS
from heldout.playground.uploads import Uploads

_NOT_STORED = {"Cache-Control": "no-store"}


@contextmanager
def playground(places: Sequence[Path], tokens: Tokens) -> Iterator[ASGIApp]:
    """The web application. Uploads that led to no study are removed when the block ends."""
    jobs = Jobs(shelf := Shelf.of(places))
    with TemporaryDirectory(prefix="heldout-play-", ignore_cleanup_errors=True) as folder:
        try:
            routes = _routes(Uploads(Path(folder), shelf), jobs, tokens)
            yield guarded(Starlette(routes=routes), tokens)
        finally:
            jobs.stop()


def _routes(uploads: Uploads, jobs: Jobs, tokens: Tokens) -> list[BaseRoute]:
    scenes = [split.SCENE, measure.SCENE, diagnose.SCENE, *TRAPS]
    scenes += [table.scene(uploads, jobs), predictions.scene(uploads)]

    def start(request: Request) -> Response:
        if not request.url.query and tokens.admit(request) and jobs.shelf.folders():
            return RedirectResponse(study.PATH)
        return RedirectResponse(f"/split?{request.url.query}".rstrip("?"))

    def shown(scene: Scene) -> Callable[[Request], Response]:
        def respond(request: Request) -> Response:
            action = request.headers.get("x-action", "") if request.method == "POST" else ""
            form = Form(request.query_params, action)
            whole = "x-board" not in request.headers
            text = page.page(scene, scenes, form) if whole else page.board(scene, form)
            return HTMLResponse(text, headers=_NOT_STORED)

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
        key, stamp = request.path_params["key"], request.path_params["stamp"]
        folder = jobs.shelf.find(key)
        if folder is None or stamp_of(folder) != stamp:
            return RedirectResponse(study.address(key, unsaved="yes"))
        saved = {"Content-Disposition": 'attachment; filename="report.html"'}
        return HTMLResponse(opened(jobs.shelf, folder).page(), headers=saved | _NOT_STORED)

    def predicted(request: Request) -> Response:
        path = study.predictions_file(uploads, request.path_params["number"])
        if not path.is_file():
            return PlainTextResponse("Those predictions are no longer here. Predict again.", 404)
        return FileResponse(path, filename="predictions.csv", headers=_NOT_STORED)

    return [
        Route("/", start),
        *(Route(scene.path, shown(scene), methods=["GET", "POST"]) for scene in scenes),
        Route("/data/upload", upload, methods=["POST"]),
        Route("/data/report/{key}/{stamp}", report),
        Route("/data/predicted/{number:uuid}", predicted),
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
