"""The conversation for a question that another system asks, over `/v1` or A2A."""

from dataclasses import dataclass

from chat_app.desk.conversations.dry_run import DryRun, DryRuns
from chat_app.desk.conversations.threads import Threads
from chat_app.desk.conversations.visibility import Visibility
from chat_app.desk.errors import Refused
from chat_app.desk.workspaces.definitions import Definitions
from chat_app.store.threads import Thread
from chat_app.workspace.definitions import Person


@dataclass
class OutsideQuestions:
    _dry_runs: DryRuns
    _definitions: Definitions
    _visibility: Visibility
    _threads: Threads

    async def thread_for(
        self,
        person: Person,
        workspace_id: str,
        thread_id: str | None,
        agent: str | None,
        *,
        dry_run: bool,
        new_id: str | None = None,
    ) -> str:
        """The thread that it names, or a new one. With `dry_run`, one in which nothing real can change."""
        if dry_run and person.is_customer:  # It is unlisted, so no reviewer would see it.
            raise Refused("forbidden", "remote.no_dry_run_for_customers")
        if thread_id is not None:
            if dry_run and not (await self._visibility.own_thread(person, thread_id)).dry_run:
                raise Refused("conflict", "remote.not_a_dry_run")
            return thread_id
        if not dry_run:
            return (await self._threads.start(person, workspace_id, agent=agent, id=new_id)).id
        # An author's dry run may talk to an unpublished agent. This one reaches only what a real one would.
        workspace = self._definitions.workspace(workspace_id)
        as_if_real = Thread("", workspace_id, person.id, agent or workspace.settings.entry)
        self._visibility.require_agent(workspace, as_if_real, person)
        plain = DryRun(draft=False, listed=False)
        thread = await self._threads.start(person, workspace_id, agent=agent, dry_run=plain, id=new_id)
        del self._dry_runs[thread.id]  # It has no stubs or script to remember.
        return thread.id
