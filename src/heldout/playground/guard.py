"""Keeping the server for this machine's user, and for its own pages."""

import re
import secrets
from dataclasses import dataclass, field

from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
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
_PRIVATE = "/data"  # every route that reads or changes the user's data starts so
_NO_TOKEN = (
    "Your data opens only from the link that `heldout play` printed, which ends in ?token=…\n"
    "Open that link in this browser, and then come back."
)


@dataclass
class Tokens:
    """`single` works once. It is for starting a browser, whose arguments other users can see."""

    lasting: str = field(default_factory=secrets.token_urlsafe)
    single: str = field(default_factory=secrets.token_urlsafe)

    def admit(self, request: Request) -> bool:
        return _is_same(request.cookies.get(_cookie(request), ""), self.lasting)

    def redeem(self, request: Request) -> Response:
        """Swap the token in an address for a cookie, so that no link that is copied holds it."""
        given, url = request.query_params["token"], request.url.remove_query_params("token")
        response = RedirectResponse(str(url), 303, {"Cache-Control": "no-store"})
        if _is_same(given, self.single):
            given, self.single = self.lasting, secrets.token_urlsafe()
        if _is_same(given, self.lasting):
            response.set_cookie(_cookie(request), self.lasting, httponly=True)
        return response


def guarded(app: ASGIApp, tokens: Tokens) -> ASGIApp:
    async def checked(scope: Scope, receive: Receive, send: Send) -> None:
        async def stamped(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        answer = _refusal(scope) or _entry(Request(scope), tokens)
        await (answer or app)(scope, receive, stamped)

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


def _entry(request: Request, tokens: Tokens) -> Response | None:
    if request.method == "GET" and "token" in request.query_params:
        return tokens.redeem(request)
    if request.scope["path"].startswith(_PRIVATE) and not tokens.admit(request):
        return PlainTextResponse(_NO_TOKEN, 403)
    return None


def _cookie(request: Request) -> str:
    """Browsers share cookies between ports, and each playground has its own token."""
    return f"heldout-{request.headers['host'].partition(':')[2]}"


def _is_same(given: str, token: str) -> bool:
    return secrets.compare_digest(given.encode(errors="replace"), token.encode())
