"""Installs Frontdesk outside the checkout, from a wheel and from a git URL, and uses it.

uv run python -m scripts.check_install
"""

import os
import re
import subprocess
import sys
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx

ROOT = Path(__file__).resolve().parent.parent
PYTHONS = ("3.11", "3.13")


def run(*command, **options):
    subprocess.run([str(part) for part in command], check=True, **options)


def install(source, python, scratch):
    environment, pins = scratch / "environment", scratch / "pins.txt"
    run("uv", "export", "-q", "--no-hashes", "--no-emit-project", "--output-file", pins, cwd=ROOT)
    run("uv", "venv", "-q", "--python", python, environment, cwd=scratch)
    run("uv", "pip", "install", "-q", "--python", environment, "--constraint", pins, source, cwd=scratch)
    return environment / ("Scripts" if os.name == "nt" else "bin") / "frontdesk"


def use(frontdesk, scratch):
    here = scratch / "current-folder"
    here.mkdir()
    env = {name: value for name, value in os.environ.items() if not name.startswith(("FRONTDESK_", "PYTHON"))}
    env |= {"FRONTDESK_HOME": str(scratch / "home"), "FRONTDESK_OFFLINE_PACE": "0"}
    command = [frontdesk, "--no-browser", "--port", "0"]
    with subprocess.Popen(command, cwd=here, env=env, stdout=subprocess.PIPE, text=True) as server:
        try:
            found = next(filter(None, (re.search(r"http://\S+", line) for line in server.stdout)), None)
            assert found, "The server did not start."
            visit(found[0])
        finally:
            server.terminate()
    quiet = {"cwd": here, "env": env, "stdout": subprocess.DEVNULL}
    run(frontdesk, "test", "analyst", **quiet)
    run(frontdesk, "new", scratch / "mine", **quiet)
    run(frontdesk, "test", scratch / "mine", **quiet)
    assert not list(here.iterdir()), f"It wrote into the current folder: {list(here.iterdir())}"


def visit(address):
    demos = {path.parent.name for path in ROOT.glob("agents/*/workspace.yaml")}
    with httpx.Client(base_url=address, timeout=120, follow_redirects=True, trust_env=False) as client:
        for path in ("/readyz", "/", "/public/mark.svg", "/tokens"):
            client.get(path).raise_for_status()
        assert {model["id"] for model in client.get("/v1/models").json()["data"]} == demos
        question = {"model": "hotel", "messages": [{"role": "user", "content": "Can I bring my dog?"}]}
        turn = client.post("/v1/chat/completions", json=question).json()["frontdesk"]
        assert turn["task_success"] and turn["sources"], turn


def main():
    with TemporaryDirectory() as built:
        run("uv", "build", "-q", "--out-dir", built, cwd=ROOT)
        sources = {"a wheel": next(Path(built).glob("*.whl")), "a git URL": f"git+{ROOT.as_uri()}"}
        # Each source and each Python once. Versions given as arguments are tried with both sources.
        for kind, python in (
            product(sources, sys.argv[1:]) if sys.argv[1:] else zip(sources, PYTHONS, strict=True)
        ):
            with TemporaryDirectory() as scratch:
                use(install(sources[kind], python, Path(scratch)), Path(scratch))
            print(f"From {kind}, on Python {python}: it serves the demos.", flush=True)


if __name__ == "__main__":
    main()
