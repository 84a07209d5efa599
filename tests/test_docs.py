import re
from pathlib import Path

import pytest

from tests.support.command import frontdesk
from tests.support.workspaces import write_workspace

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
SOURCE_FOLDERS = {".ci", "agents", "benchmarks", "chat_app", "deploy", "docs", "public", "scripts", "tests"}
# Paths in an author's workspace that start like one of our packages.
WORKSPACE_PATHS = {"scenarios/recordings/NAME.json"}


def prose_of(page):
    return re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    broken = []
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose_of(page)):
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors_of(target)):
            broken.append(f"{path}#{anchor}")
    assert broken == []


def test_the_readme_lists_every_page():
    readme = prose_of(ROOT / "README.md")
    assert [page.name for page in ROOT.glob("docs/*.md") if f"(docs/{page.name})" not in readme] == []


def test_the_readmes_example_passes_its_own_scenario(tmp_path):
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    files = dict(re.findall(r"```\w+\n# (\S+\.(?:yaml|py))\n(.*?)```", readme, re.DOTALL))
    folder = write_workspace(tmp_path / "shop", {"front": {"collaborators": ["billing"]}}, files=files)
    done = frontdesk("test", folder)
    assert (len(files), done.returncode) == (3, 0), done.stdout + done.stderr


def is_source_path(name):
    """False for what is not ours: routes, patterns, and the files of a reader's own workspace."""
    if not re.fullmatch(r"\.?\w[\w./-]*", name):
        return False
    if "/" not in name:
        return name.endswith((".py", ".js", ".toml")) and name != "tools.py"
    first = name.split("/")[0]
    in_source = first in SOURCE_FOLDERS or (ROOT / "chat_app" / first / "__init__.py").exists()
    return name not in WORKSPACE_PATHS and (in_source or (name.endswith(".py") and first != "shop"))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_file_that_is_named_exists(page):
    text = re.sub(r"```.*?```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    names = filter(is_source_path, re.findall(r"`([^`\n]+)`", text))
    assert [
        name for name in names if not any((base / name).exists() for base in (ROOT, ROOT / "chat_app"))
    ] == []


def test_nothing_says_to_install_the_unpublished_package_by_name():
    by_name = re.compile(r"""(pip install|uv add|uv tool install) ["']?frontdesk""")
    assert [page.name for page in PAGES if by_name.search(page.read_text(encoding="utf-8"))] == []
