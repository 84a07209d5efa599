"""axe-core on a Playwright page, in every theme."""

from axe_playwright_python.sync_playwright import Axe

THEMES = {
    "light": {},
    "dark": {"theme": "dark"},
    "cream": {"cream": "true"},
    "tinted and large": {"tint": "blue", "large": "true"},
    "high contrast": {"contrast": "true"},
    "dark high contrast": {"theme": "dark", "contrast": "true"},
}

_CHOOSE = """(chosen) => {
  localStorage.setItem("vite-ui-theme", chosen.theme ?? "light");
  for (const name of ["cream", "contrast", "large"]) {
    localStorage.setItem(`frontdesk-${name}`, chosen[name] ?? "false");
  }
  localStorage.setItem("frontdesk-tint", chosen.tint ?? "");
  dispatchEvent(new Event("storage"));
  for (const animation of document.getAnimations()) animation.cancel();
}"""


def violations(page, within=None, *, ignoring=("minor", "moderate")):
    """One line for each violation on the page, or inside the selector `within`."""
    found = Axe().run(page, context=within).response["violations"]
    return [
        f"{violation['id']} at {node['target']}: {node['failureSummary']}"
        for violation in found
        if violation["impact"] not in ignoring
        for node in violation["nodes"]
    ]


def choose_theme(page, name):
    page.evaluate(_CHOOSE, THEMES[name])


def assert_accessible(page, within=None, themes=THEMES):
    """The page must load preferences.js. It is left in the light theme."""
    found = []
    for name in themes:
        choose_theme(page, name)
        found += [f"{name}: {line}" for line in violations(page, within)]
    choose_theme(page, "light")
    assert not found, "\n".join(found)
