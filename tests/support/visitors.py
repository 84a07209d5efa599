"""What a website does to sign its visitors in."""

import time

import jwt

SECRET = "a-test-secret-that-is-long-enough-0123456789"
SECRET_FILE = {".env": f"SITE_SECRET={SECRET}\n"}
"""For `write_workspace(files=…)`."""


def website(*origins):
    """The `website` settings that go with SECRET_FILE."""
    return {"origins": list(origins), "secret_env": "SITE_SECRET"}


def sign(workspace, sub="c-1001", *, secret=SECRET, seconds=3600, **claims):
    return jwt.encode({"sub": sub, "aud": workspace, "exp": int(time.time()) + seconds} | claims, secret)


def bearer(token):
    return {"authorization": f"Bearer {token}"}
