"""Time and memory of `frontdesk test --replay` at 100 and 1,000 one-turn scenarios.

    uv run python -m benchmarks.scenario_scale

Each scenario consults one specialist, which calls one tool: four model calls. Each size is a process of
its own, start-up included, and times are CPU times.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

SIZES = (100, 1000)
MOST_TIMES = 12
MOST_MEGABYTES = 400
FILES = {
    "workspace.yaml": "entry: front",
    "front.yaml": "name: Front\ndescription: Finds who can help.\ncollaborators: [billing]",
    "billing.yaml": "name: Billing\ndescription: Invoices and payments.\ntools: [find_invoice]",
    "tools.py": (
        "from chat_app import tool\n"
        "@tool(says='Invoice {number} is {state}.')\n"
        "def find_invoice(number: int) -> dict:\n"
        "    'Look an invoice up by its number.'\n"
        "    return {'state': 'paid'}\n"
    ),
    "scenarios/0.yaml": (
        "turns:\n"
        "  - user: Is invoice 88 paid?\n"
        "    expect:\n"
        "      consults: [billing]\n"
        "      calls: [{tool: find_invoice, with: {number: 88}}]\n"
        "      says: paid\n"
    ),
}


def run_test(folder: Path, flag: str) -> tuple[float, float]:
    """CPU seconds and peak megabytes."""
    command = [sys.executable, "-c", "from chat_app.cli.main import main; main()", "test", str(folder), flag]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"frontdesk test {flag} failed.")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "shop")
        os.environ["FRONTDESK_HOME"] = str(Path(scratch, "home"))
        (folder / "scenarios").mkdir(parents=True)
        for name, text in FILES.items():
            (folder / name).write_text(text, encoding="utf-8")
        run_test(folder, "--record")
        figures = []
        for size in SIZES:
            for number in range(1, size):
                for name in ("scenarios/{}.yaml", "scenarios/recordings/{}.json"):
                    shutil.copy(folder / name.format(0), folder / name.format(number))
            figures.append(run_test(folder, "--replay"))
            print(f"{size:>5} scenarios: {figures[-1][0]:5.1f} s, {figures[-1][1]:4.0f} MB")
    (small, _), (large, megabytes) = figures
    print(f"{large / small:.1f} times as long; the limits are {MOST_TIMES} times and {MOST_MEGABYTES} MB")
    sys.exit(large / small > MOST_TIMES or megabytes >= MOST_MEGABYTES)


if __name__ == "__main__":
    main()
