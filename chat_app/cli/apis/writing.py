"""Writes an API into a workspace, all or nothing, and says what is left to do."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from chat_app.cli.apis import binding
from chat_app.cli.apis.choice import at_a_terminal, printable
from chat_app.cli.apis.options import Options
from chat_app.desk.workspaces.upload_mirror import write_atomically
from chat_app.workspace.api_import.addition import Addition, plan_addition, signs_in
from chat_app.workspace.loader import read_workspace
from chat_app.workspace.mistakes import Mistake, WorkspaceError
from chat_app.workspace.openapi.description import Description
from chat_app.workspace.openapi.operations import Operation
from chat_app.workspace.openapi.tools import ApiTool
from chat_app.workspace.variables import unset_variables
from chat_app.workspace.workspace import Workspace
from chat_app.workspace.yaml.additions import written_values


class Files:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.before: dict[str, bytes | None] = {}
        """What each written file held. None if it is new."""
        self.new_folders: list[Path] = []

    def write(self, contents: Mapping[str, bytes]) -> None:
        for name, content in contents.items():
            path = (self.folder / name).resolve()
            self.new_folders += [each for each in reversed(path.parents) if not each.exists()]
            self.before.setdefault(name, path.read_bytes() if path.exists() else None)
            write_atomically(path, content)

    def undo(self) -> None:
        for name, content in reversed(self.before.items()):
            path = (self.folder / name).resolve()
            with suppress(OSError):
                if content is None:
                    path.unlink()
                else:
                    write_atomically(path, content)
        for folder in reversed(self.new_folders):
            with suppress(OSError):
                folder.rmdir()


@contextmanager
def all_or_nothing(folder: Path) -> Iterator[Files]:
    files = Files(folder)
    try:
        yield files
    except OSError as error:
        files.undo()
        problem = f"this cannot be written: {error.strerror}."
        raise WorkspaceError([Mistake(str(folder), None, problem, "Nothing was changed.")]) from None
    except BaseException:
        files.undo()
        raise
    for name, before in files.before.items():
        print(f"{'Wrote' if before is None else 'Changed'} {folder / name}")


def add_operations(
    files: Files, description: Description, operations: Sequence[Operation], options: Options
) -> tuple[Workspace, Addition]:
    def add(bind: Mapping[str, str], api_name: str | None) -> tuple[Workspace, Addition]:
        workspace, earlier = read_workspace(files.folder)
        addition = plan_addition(
            workspace, description, operations, api_name=api_name, agent_id=options.agent_id, bind=bind
        )
        files.write(addition.files)
        workspace, mistakes = read_workspace(files.folder)
        known = {(each.file, each.problem) for each in earlier}
        if new := [m for m in mistakes if m.code != "unset_variable" and (m.file, m.problem) not in known]:
            problem = "nothing was changed, since the workspace would have had these mistakes."
            raise WorkspaceError([Mistake("add-api", None, problem), *new])
        return workspace, addition

    workspace, addition = add(binding.read_bind(options.bind or ()), options.api_name)
    suggested = binding.suggestions(_tools(workspace, addition)) if at_a_terminal() else {}
    if not (options.chooses or options.bind) and (bind := binding.ask_for_bind(suggested)):
        workspace, _ = add(bind, addition.api_name)
    return workspace, addition


def print_what_is_left(workspace: Workspace, addition: Addition) -> None:
    tools, paragraphs = _tools(workspace, addition), list(addition.notes)
    if tools:
        listed = ", ".join(tool.name + " (asks first)" * bool(tool.needs_approval) for tool in tools)
        paragraphs.insert(0, f"{workspace.agents[addition.agent_id].name} can use: {listed}.")
    credentials = addition.credentials
    written = written_values(workspace.sources[None].text)["apis"][addition.api_name]
    unset = [
        _env_lines(name, credentials.variables.get(name, ""))
        for name in dict.fromkeys(unset_variables(str(written), workspace.env))
    ]
    if unset:
        paragraphs.append(
            "\n".join([f"Set these in {workspace.folder / '.env'}, or the environment:", *unset])
        )
    if credentials.unsupported:
        schemes = ", ".join(dict.fromkeys(credentials.unsupported))
        paragraphs.append(f"The description asks to sign in by {schemes}, which Frontdesk cannot do.")
    elif unset and not signs_in(workspace.settings.apis[addition.api_name]):
        paragraphs.append(
            f"The description asks for no key. If the service does, add one under apis.{addition.api_name} "
            'in workspace.yaml, as in:\n  auth: {bearer: "${MY_TOKEN}"}\n  headers: {X-Key: "${MY_KEY}"}'
        )
    for paragraph in (*paragraphs, *binding.advice(workspace, addition, tools)):
        print(printable(f"\n{paragraph}"))


def _env_lines(name: str, meaning: str) -> str:
    """These are pasted into .env, so the description's text in `meaning` must stay in one comment."""
    comment = " ".join(meaning.split())
    return f"  # {comment[0].upper()}{comment[1:]}\n  {name}=" if comment else f"  {name}="


def _tools(workspace: Workspace, addition: Addition) -> list[ApiTool]:
    agent = workspace.agents.get(addition.agent_id)
    tools = workspace.tools_of(agent).values() if agent else ()
    return [
        tool for tool in tools if isinstance(tool, ApiTool) and tool.endpoint.api_name == addition.api_name
    ]
