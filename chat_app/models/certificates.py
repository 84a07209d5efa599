"""The certificate authorities that every outgoing HTTPS request trusts."""

import ssl
from functools import cache


@cache
def ssl_context() -> ssl.SSLContext:
    """For httpx's `verify`: SSL_CERT_FILE or SSL_CERT_DIR if set, else the system's store.

    httpx's own default is certifi's list, which lacks the authorities that a company installs.
    """
    import httpx2  # Slow to import, and unused on plain HTTP.

    return httpx2.create_ssl_context()
