"""Keeping the server for this machine's user, and for its own pages."""

import re

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

# Any port, so that a forwarded one works. Another name here means DNS rebinding.
_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost)(:\d+)?")
_LONGEST_QUERY = 8_000
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; style-src 'self' 'unsafe-inline'; "
    "img-src 'self' data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


def guarded(app: ASGIApp) -> ASGIApp:
    async def checked(scope: Scope, receive: Receive, send: Send) -> None:
        async def stamped(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        refusal = _refusal(scope) if scope["type"] == "http" else None
        await (refusal or app)(scope, receive, stamped)

    return checked


def _refusal(scope: Scope) -> PlainTextResponse | None:
    headers = Headers(scope=scope)
    host = headers.get("host", "")
    if not _LOOPBACK.fullmatch(host):
        return PlainTextResponse("Open the playground at 127.0.0.1 or localhost.", 403)
    own = f"http://{host}"
    # A link may be followed from anywhere, but only a page of ours may post.
    if headers.get("origin", own if scope["method"] in ("GET", "HEAD") else None) != own:
        return PlainTextResponse("Only the playground's own pages may ask this.", 403)
    if len(scope["query_string"]) > _LONGEST_QUERY:
        return PlainTextResponse(f"An address may have {_LONGEST_QUERY:,} characters.", 414)
    return None
