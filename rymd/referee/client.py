"""All HTTP to bots goes through here, and each failure leaves as a plain sentence."""

import asyncio
import errno
import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any, Self

import aiohttp
from yarl import URL

from rymd.errors import RymdError
from rymd.referee.faults import Fault, OwnTrouble
from rymd.referee.guard import REFUSED, AddressGuard, Network
from rymd.referee.replies import MAX_REPLY_BYTES, parse_reply, status_fault

MAX_URL_LENGTH = 2000
_ERROR_BODY_SECONDS = 0.25
_HEADERS = {"Accept": "application/json", "Accept-Encoding": "identity", "User-Agent": "rymd/1"}
_OUT_OF_RESOURCES = {errno.EMFILE, errno.ENFILE, errno.ENOBUFS, errno.ENOMEM}
_CLOSED = (aiohttp.ServerDisconnectedError, aiohttp.ClientOSError, ConnectionResetError)


class BadUrl(RymdError, ValueError):
    """A bot's URL cannot be called."""


def parse_url(text: str) -> URL:
    """The URL exactly as written: nothing is re-encoded, added or dropped."""
    if len(text) > MAX_URL_LENGTH:
        raise BadUrl(f"A URL has at most {MAX_URL_LENGTH} characters.")
    if not (text.isascii() and text.isprintable()) or " " in text or "\\" in text:
        raise BadUrl("Percent-encode the URL's spaces, backslashes and other special characters.")
    try:
        url = URL(text, encoded=True)
        whole = url.scheme in ("http", "https") and url.host and url.port
        (url.raw_host or "").encode("idna")
    except (ValueError, IndexError):
        whole = False
    if not whole:
        raise BadUrl("Give a whole URL with a valid host and port, like https://example.org/bot.")
    return url


class BotClient:
    """Kept-alive connections to bots, behind the address guard. Callers set the deadline."""

    def __init__(self, allowed: Iterable[Network]) -> None:
        self._guard = AddressGuard(allowed)
        self._kept_alive = self._session(keep_alive=True)
        self._one_shot: aiohttp.ClientSession | None = None

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._kept_alive.close()
        if self._one_shot:
            await self._one_shot.close()

    async def call(
        self, url: URL, body: bytes | None = None, headers: Mapping[str, str] | None = None
    ) -> dict[str, Any]:
        """GETs the URL, or POSTs the body to it, and returns the JSON object that came back."""
        try:
            try:
                reply = await _exchange(self._kept_alive, url, body, headers)
            except aiohttp.ClientConnectorError:
                raise
            except _CLOSED:
                # The other pooled connections may be just as stale, so open a new one.
                self._one_shot = self._one_shot or self._session(keep_alive=False)
                reply = await _exchange(self._one_shot, url, body, headers)
        except (aiohttp.ClientError, aiohttp.http.HttpProcessingError, OSError, ValueError) as e:
            raise _explain(e) from None
        return parse_reply(reply)

    def _session(self, keep_alive: bool) -> aiohttp.ClientSession:
        return aiohttp.ClientSession(
            # With a pool limit, waiting for a connection would count against the bot.
            connector=aiohttp.TCPConnector(
                limit=0, socket_factory=self._guard, force_close=not keep_alive
            ),
            cookie_jar=aiohttp.DummyCookieJar(),
            auto_decompress=False,
            timeout=aiohttp.ClientTimeout(),
            headers=_HEADERS,
        )


async def _exchange(
    session: aiohttp.ClientSession, url: URL, body: bytes | None, headers: Mapping[str, str] | None
) -> bytes:
    method = "GET" if body is None else "POST"
    async with session.request(
        method, url, data=body, headers=headers, allow_redirects=False
    ) as response:
        content = response.content
        if not 200 <= response.status < 300:
            start = await _start_of(content)
            raise status_fault(response.status, response.headers.get("Location"), start)
        encoding = response.headers.get("Content-Encoding", "identity")
        if encoding.lower() in ("gzip", "x-gzip", "deflate", "br", "zstd", "compress"):
            raise Fault("bad_reply", f"The reply is compressed ({encoding}): send plain JSON.")
        reply = b""
        while not content.at_eof():
            reply += await content.readany()
            if len(reply) > MAX_REPLY_BYTES:
                raise Fault("bad_reply", "The reply is over 64 KiB: send just the move.", reply)
        return reply


async def _start_of(content: aiohttp.StreamReader) -> bytes:
    """An error's body often says what went wrong, and often comes a packet after its status."""
    with suppress(TimeoutError, aiohttp.ClientError):
        async with asyncio.timeout(_ERROR_BODY_SECONDS):
            return await content.read(MAX_REPLY_BYTES)
    return b""


def _explain(error: Exception) -> Fault | OwnTrouble:
    cause = error.os_error if isinstance(error, aiohttp.ClientConnectorError) else error
    code = getattr(cause, "errno", None)
    if isinstance(error, aiohttp.ClientConnectorCertificateError):
        why = getattr(error.certificate_error, "verify_message", None) or "it is not trusted"
        message = f"The TLS certificate was refused ({why}). Use one from a public authority."
    elif isinstance(error, aiohttp.ClientSSLError):
        message = "The TLS handshake failed. Does that port speak https, or plain http?"
    elif code in _OUT_OF_RESOURCES:
        return OwnTrouble(os.strerror(code))
    elif isinstance(error, aiohttp.ClientConnectorDNSError):
        message = "The host name was not found in DNS. Check its spelling."
    elif REFUSED in str(cause) or isinstance(error, aiohttp.InvalidURL):
        message = (
            "The host is a refused address: bots must be on a public one, written in standard "
            "form. The organiser can allow others with RYMD_ALLOW_NETWORKS, or loopback with "
            "`rymd serve --local`."
        )
    elif isinstance(error, aiohttp.ClientConnectorError):
        why = os.strerror(code) if code else "no address took the connection"
        message = f"Could not connect ({why}). Is the bot running, on that host and port?"
    elif isinstance(error, aiohttp.ClientResponseError | aiohttp.http.HttpProcessingError):
        return Fault("bad_reply", "The reply is not valid HTTP. Check its status line and headers.")
    elif isinstance(error, aiohttp.ClientPayloadError):
        message = "The connection closed in mid-reply. Is Content-Length the size in bytes?"
    elif isinstance(error, ValueError):
        message = "The URL cannot be called. Check its host, and any user name and password."
    else:
        message = "The connection closed with no reply. Did the bot crash? See its own log."
    return Fault("unreachable", message)
