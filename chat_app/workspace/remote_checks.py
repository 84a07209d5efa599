"""Mistakes and warnings in the file of an agent that runs elsewhere."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from chat_app.workspace.definitions import Agent
from chat_app.workspace.mistakes import KeyPath, Mistake, lines, suggest
from chat_app.workspace.remote import (
    REMOTE_KINDS,
    SECRET_HEADER,
    Remote,
    question_parameter,
    secrets_in_address,
)
from chat_app.workspace.variables import expand, unset_variables
from chat_app.workspace.workspace import Workspace

_ABILITIES = ("tools", "knowledge", "collaborators", "skills", "mcp", "files", "memory", "hand_off")
_FOR_OUR_MODELS = ("instructions", "model", "fallback_models", "reasoning_effort", "limits")
_UNUSED_BY = {"a2a": ("model",), "function": ("model", "api_key_env", "headers")}
_KEEP_IT_OUT = "An agent's file is stored with each version, and builders can read it."


def remote_mistakes(workspace: Workspace, agent: Agent) -> Iterator[Mistake]:
    if (remote := agent.remote) is None:
        return
    mistake = partial(workspace.mistake, agent.id)
    for key in _ABILITIES:
        if getattr(agent, key):
            problem = f'"{agent.id}" runs elsewhere, so it cannot use "{key}" here.'
            yield mistake((key,), problem, "Remove it, or give it to an agent that consults this one.")
    if len(remote.kinds) != 1:
        has = " and ".join(f'"{kind}"' for kind in remote.kinds) or "none"
        problem = f'"remote" needs exactly one of {", ".join(REMOTE_KINDS)}, and it has {has}.'
        yield mistake(("remote",), problem, "Write it as in {openai: URL}, {a2a: URL} or {function: NAME}.")
        return
    for key in _UNUSED_BY.get(remote.kind, ()):
        if getattr(remote, key):
            yield mistake(("remote", key), f'"{remote.kind}" makes no use of "{key}".', "Remove it.")
    check = _function if remote.kind == "function" else _connection
    yield from check(workspace, agent, remote)


def remote_warnings(workspace: Workspace, agent: Agent) -> Iterator[Mistake]:
    if (remote := agent.remote) is None:
        return
    warning = partial(workspace.mistake, agent.id)
    model_checks = any(spec.calls_model for spec in agent.guardrails)  # They use the agent's model.
    for key in ("instructions",) if model_checks else _FOR_OUR_MODELS:
        if getattr(agent, key) != Agent.model_fields[key].default:
            fix = 'To name its model there, put "model" inside "remote".' if key == "model" else "Remove it."
            path = ("instructions_file" if key == "instructions" and agent.instructions_file else key,)
            yield warning(path, f'"{agent.id}" runs elsewhere, so "{path[0]}" is not sent to it.', fix)
    if (name := remote.api_key_env) and _is_variable(name) and not workspace.env.get(name):
        problem = f'{name} is not set, so "{agent.id}" cannot be consulted.'
        yield warning(("remote", "api_key_env"), problem, _set_it(name), "unset_variable", name)
    if remote.timeout >= (seconds := workspace.settings.limits.seconds):
        problem = f'"{agent.id}" may take {remote.timeout:g} s, and a whole turn only {seconds:g} s.'
        fix = 'Give "remote" a shorter "timeout", so that the turn goes on when it is slow.'
        yield warning(("remote", "timeout"), problem, fix)


def _function(workspace: Workspace, agent: Agent, remote: Remote) -> Iterator[Mistake]:
    name = remote.target
    mistake = partial(workspace.mistake, agent.id, ("remote", "function"), subject=name)
    if name not in workspace.functions:
        own = [each for each in workspace.functions if each != "tool"]
        fix = lines(suggest(name, own, "Its functions are"), "Define it there, without @tool.")
        yield mistake(f'tools.py has no plain function "{name}".', fix, "unknown_function")
    elif question_parameter(workspace.functions[name]) is None:
        fix = f"Write it as def {name}(question). It may also take ctx and history."
        yield mistake(f'"{name}" cannot be called with a question alone.', fix)


def _connection(workspace: Workspace, agent: Agent, remote: Remote) -> Iterator[Mistake]:
    def mistake(path: KeyPath, problem: str, fix: str, code: str = "") -> Mistake:
        # No excerpt: in a flow mapping, the line of any of these may hold a key.
        return replace(workspace.mistake(agent.id, ("remote", *path), problem, fix, code), excerpt="")

    texts: dict[KeyPath, str] = {(remote.kind,): remote.target, ("model",): remote.model or ""}
    texts |= {("headers", name): value for name, value in remote.headers.items()}
    for path, text in texts.items():
        for name in unset_variables(text, workspace.env):
            yield mistake(path, f"${{{name}}} is not set.", _set_it(name), "unset_variable")
    address, where = expand(remote.target, workspace.env), (remote.kind,)
    if "${" not in address and not re.fullmatch(r"https?://[^\s/]\S*", address, re.IGNORECASE):
        yield mistake(where, f'"{remote.kind}" is not a web address.', "Start it with http:// or https://.")
    if any("${" not in secret for secret in secrets_in_address(remote.target)):
        fix = f'{_KEEP_IT_OUT} Put the address in .env, and write "${{NAME}}" here.'
        yield mistake(where, "the address holds a password or a key.", fix)
    if remote.api_key_env and not _is_variable(remote.api_key_env):
        fix = "Put the key in .env, as in LEGAL_KEY=…, and write LEGAL_KEY here."
        yield mistake(
            ("api_key_env",), '"api_key_env" must be the name of a variable, not the key itself.', fix
        )
    for name, value in remote.headers.items():
        if not re.fullmatch(r"[\w!#$%&'*+.^`|~-]+", name, re.ASCII):
            yield mistake(
                ("headers", name), f'"{name}" cannot be a header\'s name.', "Use letters, digits and -."
            )
        elif SECRET_HEADER.search(name) and "${" not in value:
            fix = f'{_KEEP_IT_OUT} Put the value in .env, and write "${{NAME}}" here.'
            yield mistake(("headers", name), f'the header "{name}" holds a secret.', fix)


def _is_variable(name: str) -> bool:
    return bool(re.fullmatch(r"\w+", name))


def _set_it(name: str) -> str:
    return f"Set it in the environment, or add {name}=… to the .env beside this file."
