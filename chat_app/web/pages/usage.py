"""Cost, tokens, latency, failures, ratings and hand-offs, and how much of each cap is used."""

from typing import cast, get_args

from fastapi import APIRouter, Response

from chat_app.desk.errors import Refused
from chat_app.desk.spending import usage
from chat_app.store.usage import Grouping
from chat_app.views import usage as views
from chat_app.views.costs import exchange_note
from chat_app.views.people import name_of
from chat_app.web.links import Link
from chat_app.web.pages.layout import CurrentPage, Page

router = APIRouter()
links = [Link("usage.title", "/usage", roles=("admin",))]

PERIODS = ("7", "30", "90", "365")
GROUPINGS = get_args(Grouping)
_MAX_ROWS = 200


@router.get("/usage")
async def show(page: CurrentPage) -> Response:
    report, names = await _report(page)
    reader = page.reader
    labels = views.labels(report, reader, names)
    return page.render(
        "usage.html",
        report=report,
        labels=labels,
        charts=[views.chart(measure, report, labels, reader) for measure in views.MEASURES],
        caps=await page.visitor.desk.usage.cap_use(page.person, page.workspace.id),
        name_of=lambda person: name_of(person, names, reader),
        most_rows=_MAX_ROWS,
        periods=PERIODS,
        groupings=GROUPINGS,
        exchange=exchange_note(reader),
    )


@router.get("/usage.csv")
async def download(page: CurrentPage) -> Response:
    report, names = await _report(page)
    name = f"usage-by-{report.by}-{report.days[0]}-{report.days[-1]}.csv"
    return Response(
        views.as_csv(report, views.labels(report, page.reader, names)),
        media_type="text/csv",
        headers={"content-disposition": f'attachment; filename="{name}"'},
    )


async def _report(page: Page) -> tuple[usage.Report, dict[str, str]]:
    by, days = page.typed("by", "day"), page.typed("days", "30")
    if by not in GROUPINGS or days not in PERIODS:
        raise Refused("invalid", "usage.bad_choice", by=", ".join(GROUPINGS), days=", ".join(PERIODS))
    desk, asking = page.visitor.desk, (page.person, page.workspace.id)
    report = await desk.usage.report(*asking, cast(Grouping, by), int(days))
    return report, await desk.audit_log.names(*asking)
