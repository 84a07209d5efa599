"""Adds the chat to the web application. Of Chainlit's routes, only those listed here exist."""

import chainlit
from chainlit.auth import get_current_user
from chainlit.server import asgi_app
from chainlit.server import router as chainlits_router
from fastapi import FastAPI
from fastapi.routing import APIRoute
from starlette.routing import WebSocketRoute

from chat_app.web.app import CachedFiles
from chat_app.web.chat import actions, forms, history, page, script, settings
from chat_app.web.chat.chat_user import PREFIX
from chat_app.web.chat.socket import take_over_socket
from chat_app.web.chat.tours import routes as tours

CHAINLIT_ROUTES = (
    ("GET", "/user"),
    ("POST", "/project/threads"),
    ("PUT", "/project/thread"),
    ("DELETE", "/project/thread"),
    ("PUT", "/feedback"),
    ("DELETE", "/feedback"),
)
SOCKET_PATH = "/ws/socket.io/"


def mount_chat(app: FastAPI) -> None:
    chainlit.data_layer(history.History)
    app.dependency_overrides[get_current_user] = history.signed_in_user
    endpoints = {
        (method, route.path): route.endpoint
        for route in chainlits_router.routes
        if isinstance(route, APIRoute)
        for method in route.methods or ()
    }
    for method, path in CHAINLIT_ROUTES:
        app.router.add_api_route(
            PREFIX + path, endpoints[method, path], methods=[method], route_class_override=history.PlainErrors
        )
    take_over_socket()
    # First, or each new socket would be compared with every page's route.
    app.router.routes.insert(0, WebSocketRoute(PREFIX + SOCKET_PATH, asgi_app))
    app.mount("/assets", CachedFiles(script.ASSETS, page.CACHE_FOREVER))
    app.include_router(page.root_router)
    for router in (page.router, settings.router, actions.router, forms.router, tours.router):
        app.include_router(router, prefix=PREFIX)
