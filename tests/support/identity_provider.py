"""A real OpenID Connect provider on loopback: django-oidc-provider, which shares no code with Authlib."""

import threading
from contextlib import contextmanager
from wsgiref.simple_server import WSGIRequestHandler, make_server

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from django.conf import settings
from django.core.management import call_command
from django.core.wsgi import get_wsgi_application
from django.db import connections

CLIENT_ID, CLIENT_SECRET = "desk", "desk-secret"

person = {}
"""Whoever is signed in at the provider: `subject`, what the `id_token` says, and what `userinfo` adds."""


def subject(user):
    return person["subject"]


def id_token(claims, **_):
    return claims | person["id_token"]


def userinfo(claims, user):
    return claims | person["userinfo"]


def already_signed_in(respond):
    from django.contrib.auth.models import User

    def middleware(request):
        request.user = User.objects.get_or_create(username="anyone")[0]
        request.session = {}
        return respond(request)

    return middleware


class _Quiet(WSGIRequestHandler):
    def log_message(self, *_):
        pass


@contextmanager
def identity_provider(folder, redirect_uri):
    """Gives its address. Django can be set up only once in a process."""
    settings.configure(
        SECRET_KEY="test",
        ALLOWED_HOSTS=["127.0.0.1"],
        LOGGING_CONFIG=None,
        TIME_ZONE=None,
        INSTALLED_APPS=["django.contrib.contenttypes", "django.contrib.auth", "oidc_provider"],
        DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": folder / "provider.db"}},
        MIGRATION_MODULES=dict.fromkeys(["contenttypes", "auth", "oidc_provider"]),
        MIDDLEWARE=[f"{__name__}.already_signed_in"],
        ROOT_URLCONF=__name__,
        OIDC_IDTOKEN_SUB_GENERATOR=f"{__name__}.subject",
        OIDC_IDTOKEN_PROCESSING_HOOK=f"{__name__}.id_token",
        OIDC_USERINFO=f"{__name__}.userinfo",
    )
    application = get_wsgi_application()
    _register(redirect_uri)
    with make_server("127.0.0.1", 0, application, handler_class=_Quiet) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


urlpatterns = []


def _register(redirect_uri):
    from django.urls import include, path
    from oidc_provider.models import Client, ResponseType, RSAKey

    urlpatterns.append(path("", include("oidc_provider.urls", namespace="oidc_provider")))
    call_command("migrate", run_syncdb=True, verbosity=0)
    key = rsa.generate_private_key(65537, 2048).private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    RSAKey.objects.create(key=key.decode())
    client = Client(client_id=CLIENT_ID, client_secret=CLIENT_SECRET, require_consent=False)
    client.redirect_uris = [redirect_uri]
    client.save()
    client.response_types.add(ResponseType.objects.create(value="code"))
    connections.close_all()
