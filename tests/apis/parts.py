"""Short ways to write the parts of a description."""

TEXT = {"type": "string"}
INTEGER = {"type": "integer"}
FORM = "application/x-www-form-urlencoded"


def parameter(name, location="query", schema=TEXT, **keys):
    return {"name": name, "in": location, "schema": schema} | keys


def takes(*parameters):
    return {"parameters": list(parameters)}


def fields(required=(), **properties):
    return {"type": "object", "properties": properties} | ({"required": list(required)} if required else {})


def list_of(items):
    return {"type": "array", "items": items}


def body(schema, media_type="application/json", **media):
    return {"requestBody": {"required": True, "content": {media_type: {"schema": schema} | media}}}


def ref(name):
    return {"$ref": f"#/components/schemas/{name}"}


def components(**schemas):
    return {"components": {"schemas": schemas}}
