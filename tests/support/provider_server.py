"""A ModelServer that also answers GET, with its list of models or any page, and may ask for a key."""

import json

from tests.support.model_server import Answer, ModelServer, Seen, _Handler, calls, refuses

KEY = "sk-Zq81xT4mWn5Rk27vLp90aB"


def capable(request):
    """The replies of a model that passes every check."""
    if "get_weather" in request.tools:
        return calls("get_weather", city="Lisbon")
    return Answer("A real model is answering.")


class ProviderServer(ModelServer):
    def __init__(self, *replies, models=("house", "house-large"), key=None):
        super().__init__(*(replies or [capable]))
        self.RequestHandlerClass = _GetHandler
        self.key = key
        self.pages = {"/v1/models": (200, {"data": [{"id": name} for name in models]})} if models else {}
        """By path, the status and the body: text, or a value to send as JSON."""
        self.fetches = []

    def accepts(self, seen):
        return self.key is None or any(value.split()[-1:] == [self.key] for value in seen.headers.values())

    def answer(self, seen):
        if self.accepts(seen):
            return super().answer(seen)
        self.requests.append(seen)
        return refuses(401, f"Incorrect key: {seen.headers.get('authorization')}")


class _GetHandler(_Handler):
    def do_GET(self):
        seen = Seen(self.path, {name.lower(): value for name, value in self.headers.items()}, {})
        self.server.fetches.append(seen)
        pages = self.server.pages
        status, body = pages.get(self.path) or pages.get(self.path.partition("?")[0], (404, "Not found"))
        if status == 200 and not self.server.accepts(seen):
            status, body = 401, {"error": {"message": f"Incorrect key: {seen.headers.get('authorization')}"}}
        content = (body if isinstance(body, str) else json.dumps(body)).encode()
        self.send_response(status)
        self.send_header("content-length", str(len(content)))
        if status == 307:
            self.send_header("location", body)
        self.end_headers()
        self.wfile.write(content)
