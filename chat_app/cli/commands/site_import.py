"""frontdesk import"""

import sys
from collections import defaultdict
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from chat_app.abilities.knowledge.site_import.importer import Report

commands = typer.Typer()
_LISTED_FOR_A_REASON = 5
_LOGGED_EVERY = 25


@commands.command("import")
def import_(
    workspace: Annotated[str, typer.Argument(help="A folder, or a workspace's id.")],
    base: Annotated[str, typer.Argument(help="A folder under the workspace's knowledge/. It may be new.")],
    url: Annotated[str, typer.Argument(help="The help site, or its sitemap. Pages under it are copied.")],
    max_pages: Annotated[int, typer.Option(min=1, help="Stop after this many pages and documents.")] = 2000,
    max_file_mb: Annotated[float, typer.Option(min=0.001, max=50, help="Skip anything larger.")] = 20,
    max_total_mb: Annotated[float, typer.Option(min=0.001, help="Stop after downloading this much.")] = 500,
) -> None:
    """Copy a help site into a knowledge base, or bring the copy up to date."""
    from chat_app.abilities.knowledge.site_import.addresses import ImportFailed
    from chat_app.abilities.knowledge.site_import.importer import Limits, import_site
    from chat_app.cli.progress import progress_bar
    from chat_app.workspace.folders import find_workspace

    if not base or base.startswith(".") or any(char in base for char in "/\\:"):
        raise typer.BadParameter("It must be one folder's name, such as help.", param_hint="BASE")
    folder = find_workspace(workspace) / "knowledge" / base
    is_new = not folder.exists()
    try:
        with progress_bar() as bar:

            def progress(done: int, total: int) -> None:
                bar("Importing", done, total)
                if done % _LOGGED_EVERY == 1 and not sys.stderr.isatty():
                    print(f"Importing: {done} of {total} addresses found so far", file=sys.stderr)

            report = import_site(url, folder, Limits(max_pages, max_file_mb, max_total_mb), progress)
    except ImportFailed as error:
        print(error, file=sys.stderr)
        raise typer.Exit(1) from None
    except KeyboardInterrupt:
        print("Stopped. The pages added so far are kept. Run it again for the rest.", file=sys.stderr)
        raise
    except OSError as error:
        print(f"{error.filename or folder} cannot be used: {error.strerror}.", file=sys.stderr)
        raise typer.Exit(1) from None
    _print_report(report)
    print(f"The copy is in {folder}.")
    if is_new:
        print(f"To use it, add this to an agent's file:  knowledge: [{base}]")
    raise typer.Exit(1 if report.failed else 0)


def _print_report(report: "Report") -> None:
    for label, reasons in (("Skipped", report.skipped), ("Failed", report.failed)):
        by_reason = defaultdict(list)
        for url, reason in reasons.items():
            by_reason[reason].append(url)
        for reason, urls in by_reason.items():
            for url in urls[:_LISTED_FOR_A_REASON]:
                print(f"{label} {url}: {reason}.", file=sys.stderr)
            if more := len(urls[_LISTED_FOR_A_REASON:]):
                print(f"{label} {more} more for that reason.", file=sys.stderr)
    if not report.is_whole:
        why = report.stopped or "Some addresses failed. Run it again to retry them."
        print(f"{why} The copy is partial, so nothing was removed.", file=sys.stderr)
    for url in report.removed:
        print(f"Removed {url}")
    print(
        f"{len(report.added)} added, {len(report.updated)} updated, {len(report.unchanged)} unchanged, "
        f"{len(report.removed)} removed, {len(report.skipped)} skipped, {len(report.failed)} failed."
    )
