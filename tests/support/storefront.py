"""The shop and the site that docs/website.md tells its reader to make, and the visit that it describes."""

import re
import secrets
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import expect

from chat_app.workspace.folders import create_workspace
from tests.support.host_site import Widget

MANUAL = Path(__file__).parents[2] / "docs" / "website.md"
_FILES = re.compile(r"(Replace|Add to|save this as) `?([\w/.]+)[^\n]*:\n\n```\w+\n(.*?)```", re.DOTALL)


class Storefront:
    """Writes the manual's files into `folder`. Only the two addresses are changed."""

    def __init__(self, folder):
        self.workspace = folder / "shop"
        self._folder = folder
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"http://localhost:{self._listener.getsockname()[1]}"
        create_workspace(self.workspace)
        (self.workspace / ".env").write_text(f"SITE_SECRET={secrets.token_hex(32)}\n")
        for verb, name, text in _FILES.findall(MANUAL.read_text(encoding="utf-8")):
            with (folder / name).open("a" if verb == "Add to" else "w", encoding="utf-8") as file:
                file.write(text.replace("http://localhost:3000", self.url))

    @contextmanager
    def serving(self, chat):
        source, listening = self._folder / "storefront.py", self._listener.fileno()
        source.write_text(source.read_text(encoding="utf-8").replace("http://127.0.0.1:8000", chat))
        arguments = ["storefront:app", "--fd", str(listening), "--env-file", "shop/.env", "--no-access-log"]
        command = [sys.executable, "-m", "uvicorn", *arguments]
        with self._listener, subprocess.Popen(command, cwd=self._folder, pass_fds=[listening]) as process:
            try:
                yield self
            finally:
                process.kill()

    def visit(self, page, inbox):
        """Step 4 of the manual. `inbox` is an operator's page, open at the inbox."""
        widget = Widget(page, self.url).open()
        expect(widget.ask("Where is order 1001?")).to_contain_text("Please sign in")

        page.get_by_role("button", name="Sign in").click()
        expect(page.get_by_role("button", name="Sign out")).to_be_visible()
        expect(widget.answers).to_contain_text(["Please sign in"])
        expect(widget.ask("Where is order 1001?")).to_contain_text("Order 1001 is on its way")
        expect(widget.ask("Where is order 1002?")).to_contain_text("no order 1002 in your name")

        widget.ask("I want to talk to a person")
        expect(widget.panel.locator("#hand-off")).not_to_be_empty()
        widget.close()
        page.get_by_role("link", name="About us").click()
        page.wait_for_url("**/about")
        expect(widget.launcher).to_have_accessible_name("Chat with Corner Shop")

        inbox.get_by_role("link", name="Ana").click()
        inbox.get_by_label("Your reply").fill("It arrives on Tuesday.")
        inbox.get_by_role("button", name="Claim and send").click()
        expect(widget.badge).to_have_text("1")
        expect(widget.open().answers.last).to_contain_text("It arrives on Tuesday.")
        expect(widget.badge).to_be_hidden()

        page.get_by_role("button", name="Sign out").click()
        expect(page.get_by_role("button", name="Sign in")).to_be_visible()
        expect(widget.open().panel.locator("#welcome")).to_be_visible()
        expect(widget.answers).to_have_count(0)
        assert [line for line in widget.errors if "404" not in line] == []  # The site has no favicon.
