"""One signed request, as the Standard Webhooks specification describes it."""

import asyncio
import ssl
from collections.abc import Sequence
from contextlib import aclosing
from dataclasses import dataclass
from datetime import UTC, datetime
from http.client import responses

TIMEOUT_SECONDS = 15


@dataclass(frozen=True)
class Outcome:
    error: str | None = None
    """None if it was delivered. It never holds the address, which may be a secret."""
    status: int | None = None
    retry_after: float | None = None


async def post(url: str, secrets: Sequence[str], message_id: str, body: bytes) -> Outcome:
    # Slow to import, and most workspaces have no webhooks.
    import httpx
    from standardwebhooks import Webhook

    from chat_app.models.wire.connections import transport_options
    from chat_app.models.wire.errors import retry_after

    now = datetime.now(UTC)
    signatures = (Webhook(secret).sign(message_id, now, body.decode()) for secret in secrets)
    headers = {
        "content-type": "application/json",
        "user-agent": "frontdesk",
        "webhook-id": message_id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": " ".join(signatures),
    }
    try:
        request = httpx.Request("POST", url, headers=headers, content=body)
        options = await asyncio.to_thread(transport_options, request.url)
        # A bare transport follows no redirect and logs no address. The reply's body is never read.
        async with (
            asyncio.timeout(TIMEOUT_SECONDS),
            httpx.AsyncHTTPTransport(**options) as transport,
            aclosing(await transport.handle_async_request(request)) as response,
        ):
            status = response.status_code
    except TimeoutError:
        return Outcome(f"no reply in {TIMEOUT_SECONDS:g} s")
    except (httpx.HTTPError, httpx.InvalidURL, OSError, ValueError) as error:
        return Outcome(_without_a_reply(error))
    if response.is_success:
        return Outcome(status=status)
    advice = "; redirects are not followed, so correct `url`" if response.is_redirect else ""
    return Outcome(
        f"HTTP {status} {responses.get(status, '')}".strip() + advice, status, retry_after(response.headers)
    )


def _without_a_reply(error: BaseException) -> str:
    """Not the error's own text, which may hold a proxy's password."""
    cause = error
    while not isinstance(cause, ssl.SSLError) and (deeper := cause.__cause__ or cause.__context__):
        cause = deeper
    if isinstance(cause, ssl.SSLCertVerificationError):
        return f"certificate not trusted ({cause.verify_message}); for a private authority, set SSL_CERT_FILE"
    if isinstance(cause, ConnectionRefusedError):
        return "connection refused"
    return f"no reply ({getattr(cause, 'strerror', None) or type(error).__name__})"
