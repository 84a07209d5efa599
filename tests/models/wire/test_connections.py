"""What the HTTP client sends and trusts: certificates, proxies, passwords and cookies."""

import asyncio
import gzip
import ipaddress
import logging
import ssl
import sys
from base64 import b64encode
from datetime import UTC, datetime, timedelta

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from chat_app.models.certificates import ssl_context
from tests.support.model_server import DONE, Answer, ModelServer, delta

BASIC = f"Basic {b64encode(b'noor:open-sesame').decode()}"


def with_password(url):
    return url.replace("://", "://noor:open-sesame@")


@pytest.fixture
def tls_server(tmp_path):
    """A server with a self-signed certificate: its URL, and the certificate's file."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=test")
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
        .add_extension(
            x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))]), False
        )
        .sign(key, hashes.SHA256())
    )
    pem, file = serialization.Encoding.PEM, tmp_path / "server.pem"
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    file.write_bytes(certificate.public_bytes(pem) + private)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(file)
    server = ModelServer("Secure.")
    server.socket = context.wrap_socket(server.socket, server_side=True)
    ssl_context.cache_clear()
    with server:
        yield server.url.replace("http:", "https:"), file
    ssl_context.cache_clear()


async def test_an_unknown_certificate_is_refused_with_the_fix(call, tls_server):
    call.env["OPENAI_BASE_URL"], _ = tls_server
    error = await call.fails()
    assert (error.code, error.retryable) == ("unreachable", False)
    assert "SSL_CERT_FILE" in error.detail


async def test_a_certificate_in_ssl_cert_file_is_trusted(call, tls_server, monkeypatch):
    call.env["OPENAI_BASE_URL"], file = tls_server
    monkeypatch.setenv("SSL_CERT_FILE", str(file))
    assert (await call()).text == "Secure."


@pytest.mark.skipif(sys.platform != "linux", reason="Elsewhere the store is not a file.")
async def test_a_certificate_in_the_systems_store_is_trusted(call, tls_server, monkeypatch):
    call.env["OPENAI_BASE_URL"], file = tls_server
    for name in ("SSL_CERT_FILE", "SSL_CERT_DIR"):
        monkeypatch.delenv(name, raising=False)
    store = ssl.get_default_verify_paths()._replace(openssl_cafile=str(file))
    monkeypatch.setattr(ssl, "get_default_verify_paths", lambda: store)
    assert (await call()).text == "Secure."


async def test_a_proxy_gets_its_password_and_no_proxy_may_list_an_ipv6_range(server, call, monkeypatch):
    call.env["OPENAI_BASE_URL"] = server.url.replace("127.0.0.1", "[::ffff:7f00:1]")  # Looks remote.
    with ModelServer("By proxy.") as proxy:
        monkeypatch.setenv("http_proxy", with_password(proxy.origin))
        monkeypatch.setenv("no_proxy", "fd00::/8")
        assert (await call()).text == "By proxy."
    assert proxy.requests[0].headers["proxy-authorization"] == BASIC


async def test_a_proxy_that_refuses_a_tunnel_does_not_reveal_its_password(server, call, monkeypatch):
    call.env["OPENAI_BASE_URL"] = server.url.replace("http://127.0.0.1", "https://[::ffff:7f00:1]")
    monkeypatch.setenv("https_proxy", with_password(server.origin))
    monkeypatch.setenv("no_proxy", "elsewhere.invalid")
    error = await call.fails()
    assert error.code == "unreachable"
    assert "open-sesame" not in error.detail


async def test_a_password_in_the_address_is_sent_and_not_logged(server, call, caplog):
    caplog.set_level(logging.INFO)
    call.env = {"OPENAI_BASE_URL": with_password(server.url) + "?key=open-sesame"}
    await call()
    assert server.requests[0].headers["authorization"] == BASIC
    assert "open-sesame" not in caplog.text


async def test_cookies_are_not_sent_back(server, call):
    server.script(Answer("Hello.", headers={"set-cookie": "visitor=1"}))
    await call()
    await call()
    assert "cookie" not in server.requests[1].headers


async def test_a_compressed_stream_is_read(server, call):
    body = gzip.compress(delta("stop", content="Paid.") + DONE)
    server.script(Answer(raw=[body[:5], body[5:]], headers={"content-encoding": "gzip"}, pace=0.01))
    assert (await call()).text == "Paid."


async def test_a_server_that_does_not_speak_http_is_unreachable(call):
    async def greet(reader, writer):
        await reader.read(2**16)
        writer.write(b"220 mail ready\r\n\r\n")
        writer.close()

    async with await asyncio.start_server(greet, "127.0.0.1", 0) as other:
        call.env["OPENAI_BASE_URL"] = f"http://127.0.0.1:{other.sockets[0].getsockname()[1]}"
        assert (await call.fails()).code == "unreachable"
