"""An MCP server on stdio, written without the SDK so that it can misbehave, and start at once."""

import json
import os
import sys
import time
from pathlib import Path

MOOD = sys.argv[1]
PAGES = [["echo", "pid", "secret"], ["fail", "die", "hang", "garble"], ["grow"]]


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def tools(cursor):
    page = int(cursor or 0)
    schema = {"type": "object", "properties": {"text": {"type": "string"}}}
    listed = [{"name": name, "inputSchema": schema} for name in PAGES[page]]
    if MOOD == "bad_schema" and page == 0:
        listed.append({"name": "odd", "inputSchema": {"type": "object", "properties": 3}})
    following = 0 if MOOD == "endless" else page + 1
    return {"tools": listed} | ({"nextCursor": str(following)} if following < len(PAGES) else {})


def call(name, arguments):
    with Path("calls.log").open("a") as log:
        print(name, file=log)
    if name == "die":
        os._exit(1)
    if name == "hang":
        time.sleep(60)
    if name == "garble":
        return {"content": 7}
    if name == "grow":
        PAGES[-1].append("grown")
        send(method="notifications/tools/list_changed")
    secrets = " ".join(os.environ.get(name, "unset") for name in ("SHOP_TOKEN", "OTHER_TOKEN"))
    text = {"pid": str(os.getpid()), "secret": secrets, "fail": "No such city."}.get(
        name, arguments.get("text", "")
    )
    return {"content": [{"type": "text", "text": text}], "isError": name == "fail"}


if MOOD == "crash":
    sys.exit("Cannot find my settings.")
if MOOD != "mute":
    print("Starting up, as servers should not say on standard output.", flush=True)
for line in sys.stdin:
    request = json.loads(line)
    given = request.get("params") or {}
    if MOOD == "mute" or "id" not in request:
        continue
    result = {}
    if request["method"] == "initialize":
        about = {"name": "moody", "version": "1"}
        result = {
            "protocolVersion": given["protocolVersion"],
            "capabilities": {"tools": {}},
            "serverInfo": about,
        }
    elif request["method"] == "tools/list":
        result = tools(given.get("cursor"))
    elif request["method"] == "tools/call":
        result = call(given["name"], given.get("arguments") or {})
    send(id=request["id"], result=result)
