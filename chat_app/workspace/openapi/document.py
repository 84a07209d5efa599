"""Parses a description's text, as JSON or as YAML 1.2."""

import json
import re
from typing import Any

import yaml

from chat_app.workspace.mistakes import Mistake, WorkspaceError


class _Loader(getattr(yaml, "CSafeLoader", yaml.SafeLoader)):  # type: ignore[misc]
    """PyYAML's C parser, which is many times faster than ruamel's, with the plain values of YAML 1.2.

    Under 1.1's rules the country NO is false, 010 is 8, and a date is no string.
    """

    yaml_implicit_resolvers: dict[str, Any] = {}


for _tag, _pattern in {
    "null": "~|null|Null|NULL|",
    "bool": "true|True|TRUE|false|False|FALSE",
    "int": "[-+]?(?:0|[1-9][0-9]*)",
    "float": r"[-+]?(?:[0-9]*\.[0-9]+|[1-9][0-9]*(?=[eE]))(?:[eE][-+]?[0-9]+)?",
    "merge": "<<",
}.items():
    _Loader.add_implicit_resolver(f"tag:yaml.org,2002:{_tag}", re.compile(rf"(?:{_pattern})\Z"), None)


def parse_document(text: str, name: str) -> dict[str, Any]:
    """Raises WorkspaceError unless it is OpenAPI 3.0 or 3.1."""

    def refuse(problem: str, fix: str, line: int | None = None) -> WorkspaceError:
        return WorkspaceError([Mistake(name, line, problem, fix, code="unreadable")])

    try:
        is_json = name.lower().endswith(".json") or re.match(r'\s*\{\s*"', text)
        document = json.loads(text) if is_json else yaml.load(text, _Loader)
    except json.JSONDecodeError as error:
        fix = "JSON wants double quotes, no comments, and no comma after the last item."
        raise refuse(f"this is not valid JSON: {error.msg}.", fix, error.lineno) from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else None
        raise refuse(f"this is not valid YAML: {error.problem}.", "Correct the line.", line) from None
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise refuse(f"this cannot be read: {str(error).splitlines()[0]}.", "Export it again.") from None
    if not isinstance(document, dict) or not document.keys() & {"openapi", "swagger"}:
        fix = 'A description starts with a line such as "openapi: 3.1.0". Ask the service\'s makers for one.'
        raise refuse("this is not an OpenAPI description.", fix)
    if "openapi" not in document:
        fix = "Convert it to OpenAPI 3, as with: npx swagger2openapi FILE --outfile NEW_FILE"
        raise refuse("this is Swagger 2, and Frontdesk reads OpenAPI 3.0 and 3.1.", fix)
    if not re.match(r"3(\.[01]\b|$)", version := str(document["openapi"]).strip()):
        raise refuse(f"this is OpenAPI {version[:20]}, and Frontdesk reads 3.0 and 3.1.", "Export it as 3.1.")
    return document
