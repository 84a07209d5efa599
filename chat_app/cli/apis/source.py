"""Opens the description that a command was given: a file, an address, or one of the workspace's APIs."""

import re
from hashlib import sha256
from pathlib import Path, PurePosixPath

from chat_app.workspace.home import default_home, write_private
from chat_app.workspace.mistakes import Mistake, WorkspaceError, lines, suggest
from chat_app.workspace.openapi.description import MAX_DESCRIPTION_BYTES, Description
from chat_app.workspace.workspace import Workspace

_SECONDS = 30


def open_description(spec: str, workspace: Workspace | None) -> Description:
    if re.match(r"https?://", spec, re.IGNORECASE):
        return _fetched(spec)
    given, apis = Path(spec).expanduser(), workspace.apis if workspace else {}
    for path in (given, *([workspace.folder / given] if workspace else [])):
        if path.is_file():
            return Description(path)
    if spec in apis:
        return apis[spec].description
    fix = lines(
        "Give the path or the address of an OpenAPI description.", suggest(spec, apis, "Your APIs are")
    )
    raise WorkspaceError([Mistake(spec, None, "there is no such file.", fix)])


def _fetched(address: str) -> Description:
    import httpx

    from chat_app.models.certificates import ssl_context
    from chat_app.models.wire.connections import proxy_for

    def refuse(problem: str, fix: str = "Save it as a file, and give the file's path.") -> WorkspaceError:
        return WorkspaceError([Mistake("the description's address", None, problem, fix)])

    content = bytearray()
    try:
        url = httpx.URL(address)
        client = httpx.Client(verify=ssl_context(), proxy=proxy_for(url), trust_env=False, timeout=_SECONDS)
        with client, client.stream("GET", url) as response:
            if response.next_request:
                raise refuse("it redirects.", f"If you trust it, give {response.next_request.url} instead.")
            if not response.is_success:
                raise refuse(f"it answered HTTP {response.status_code}.")
            if "html" in response.headers.get("content-type", ""):
                raise refuse("it gives a web page.", "Give the description itself, such as /openapi.json.")
            for chunk in response.iter_bytes():
                content += chunk
                if len(content) > MAX_DESCRIPTION_BYTES:
                    raise refuse(f"it gives over {MAX_DESCRIPTION_BYTES / 1e6:g} MB.", "Export fewer paths.")
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise refuse(f"it could not be fetched: {type(error).__name__}.") from None
    path = default_home() / "cache" / "openapi" / f"fetched-{sha256(address.encode()).hexdigest()[:20]}"
    write_private(path, bytes(content))
    return Description(path, PurePosixPath(url.path).name or "openapi")
