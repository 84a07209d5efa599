import pytest

from chat_app.abilities.knowledge.library import Library
from chat_app.workspace.definitions import WorkspaceSettings
from chat_app.workspace.workspace import Workspace


class Shelf:
    """One base in a workspace, and a library to search it."""

    def __init__(self, folder):
        self.root, self.cache = folder / "shop", folder / "cache"
        self.folder = self.root / "knowledge" / "base"
        self.libraries = []
        self.configure()
        self.restart()

    def configure(self, env=None, uploads=None, **settings):
        settings = WorkspaceSettings(entry="clerk", **settings)
        self.workspace = Workspace("shop", self.root, settings, {}, env=env or {}, uploads=uploads)

    def restart(self, default_embeddings="off"):
        self.library = Library(self.cache, None, default_embeddings)
        self.libraries.append(self.library)

    def put(self, name, content):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_bytes(content.encode() if isinstance(content, str) else content)

    async def search(self, question):
        return await self.library.search(self.workspace, ["base"], question)

    async def sections(self, question):
        return [hit.section for hit in await self.search(question)]

    async def warnings(self):
        return await self.library.prepare(self.workspace)


@pytest.fixture
async def shelf(tmp_path):
    made = Shelf(tmp_path)
    yield made
    for library in made.libraries:
        await library.aclose()
