"""`open_skill`, and the list of skills in an agent's prompt. A skill's scripts can be read, and never run."""

import asyncio
import logging
import posixpath
from functools import cache
from typing import Any

from chat_app.abilities.helpers import PAGE, one_page, page_tokens, parameters, text
from chat_app.abilities.knowledge.blocks import Unreadable
from chat_app.abilities.skills.skill_file import Skill, read_skill, read_text
from chat_app.engine.tool_source import ToolListing, ToolScope
from chat_app.text.catalogue import t
from chat_app.workspace.definitions import Agent
from chat_app.workspace.mistakes import WorkspaceError, suggest
from chat_app.workspace.tools.context import ToolError
from chat_app.workspace.tools.tool import Tool
from chat_app.workspace.workspace import Workspace

_MOST_FILES_LISTED = 60
_PROMPT = (
    "You have these skills, which your own author wrote. When one fits the task, open it with open_skill "
    "before you start, and follow it. Open the files that it mentions as you need them. "
    "You cannot run its scripts."
)


class SkillTools:
    """The tool source for `skills`."""

    async def list_tools(self, scope: ToolScope) -> ToolListing:
        if not scope.agent.skills:
            return ToolListing()
        return await asyncio.to_thread(_read_skills, scope.workspace, scope.agent, scope.turn.language)


def _read_skills(workspace: Workspace, agent: Agent, language: str) -> ToolListing:
    skills: dict[str, Skill] = {}
    unavailable = {}
    for name in agent.skills:
        try:
            skills[name] = read_skill(workspace, name)
        except WorkspaceError as error:
            _log_once(error.mistakes[0].headline)
            unavailable[name] = t("abilities.skill_malformed", language, name=name)
    if not skills:
        return ToolListing(unavailable=unavailable)

    def open_skill(name: str, file: str = "", page: int = 1) -> dict[str, Any]:
        skill, file = skills[name], posixpath.normpath(file.replace("\\", "/") or "SKILL.md")
        if file.lower() == "skill.md":
            beside = {"files": list(skill.files)[:_MOST_FILES_LISTED]}
            return {
                "name": name,
                "file": "SKILL.md",
                **one_page(skill.body, page, page_tokens(agent)),
                **beside,
            }
        if file not in skill.files:
            hint = suggest(file, ["SKILL.md", *skill.files], "Its files are")
            raise ToolError(t("files.not_found", language, name=file), "not_found", hint)
        try:
            return {
                "name": name,
                "file": file,
                **one_page(read_text(skill.files[file]), page, page_tokens(agent)),
            }
        except Unreadable as why:
            raise ToolError(why.sentence(language), "unreadable") from None

    schema = parameters(
        {"name": {"type": "string", "enum": list(skills)}},
        file=text("A file beside it, such as references/terms.md. Leave it out for the skill itself."),
        page=PAGE,
    )
    about = {skill.name: skill.description for skill in skills.values()}
    listed = "".join(f"- {name}: {description}\n" for name, description in about.items())
    tool = Tool("open_skill", "Read one of your skills, or a file that belongs to it.", schema, open_skill)
    return ToolListing([tool], f"{_PROMPT}\n<skills>\n{listed}</skills>", "skills", unavailable, skills=about)


@cache
def _log_once(problem: str) -> None:
    logging.getLogger("frontdesk").warning("A skill was left out. %s", problem)
