"""Decides the stand-in's next reply: tool calls, or the answer."""

from collections.abc import Sequence

from chat_app.offline.file_tasks import use_files
from chat_app.offline.follow_ups import TaskTracker
from chat_app.offline.history import Answer, Call, Result
from chat_app.offline.notes import use_memory
from chat_app.offline.options import SEARCH, Option
from chat_app.offline.quotes import quote
from chat_app.offline.replies import ask_for, compare, format_failure, format_result
from chat_app.offline.router import Router
from chat_app.offline.situation import Decision, Situation
from chat_app.offline.skills import answer_from_skill, quote_skill, skill_to_open
from chat_app.offline.small_talk import is_small_talk, small_talk, unsure
from chat_app.offline.tasks import FOLLOW_UP_SEPARATOR, advance
from chat_app.offline.words import has_cue, is_only
from chat_app.text.catalogue import t

_EXAMPLE_MATCH_SCORE = 0.45


def plan(situation: Situation) -> Decision:
    if about_memory := use_memory(situation):
        return about_memory
    if from_skill := answer_from_skill(situation):
        return from_skill
    decision = use_files(situation) or _route_and_answer(situation)
    if skill := skill_to_open(situation):
        return skill + (decision if isinstance(decision, list) else [])
    return decision


def _route_and_answer(situation: Situation) -> Decision:
    agent, language, router, current = (
        situation.agent,
        situation.language,
        situation.router,
        situation.current,
    )
    text, menu = current.text, router.menu
    tracker = TaskTracker(router, situation.exchanges[:-1], _fallback(situation))
    if not current.results:
        if tracker.waiting and is_only("drop", text):
            return Answer(t("offline.dropped", language))
        if has_cue("refusing", text) and any(option.has_write_verb(text) for option in menu.options.values()):
            return Answer(t("offline.very_well", language))
        replies = tracker.waiting and (has_cue("yes", text) or has_cue("no", text))
        if is_small_talk(text) and not replies and not _has_small_talk_specialist(router, text):
            return small_talk(text, agent, menu, language)
        if has_cue("person", text) and not situation.consulted:
            if "hand_off" in situation.offered:
                return [Call("hand_off", {"reason": text})]
            if not router.best(text, _EXAMPLE_MATCH_SCORE):
                return Answer(t("offline.nobody", language))
    tasks = tracker.tasks(text)
    if not tasks and not current.results and has_cue("complaint", text) and "hand_off" in situation.offered:
        return [Call("hand_off", {"reason": text})]
    if len(tasks) == 1 and any(result.arguments == {"question": text} for result in current.results):
        tasks = []  # A keyword has routed it already.
    progress = [advance(router, task, situation.exchanges) for task in tasks]
    calls = [call for step in progress for call in step.calls]
    if calls:
        return [call for index, call in enumerate(calls) if call not in calls[:index]]
    paragraphs = _report(situation)
    if incomplete := next((step.incomplete for step in progress if step.incomplete), None):
        question = ask_for(incomplete, language)
        return Answer("\n\n".join([*paragraphs, question.text]), question.choices)
    answer = "\n\n".join(paragraphs) or quote_skill(situation)
    return Answer(answer) if answer else unsure(text, agent, menu, language)


def _has_small_talk_specialist(router: Router, text: str) -> bool:
    """An author may have a specialist for small talk."""
    best = router.best(text)
    return bool(best and best.agent and any(is_small_talk(example) for example in best.agent.examples))


def _fallback(situation: Situation) -> Option | None:
    """Where a message that matches nothing goes."""
    options = situation.router.menu.options
    if SEARCH in options and (situation.consulted or not situation.router.menu.of_kind("specialist")):
        return options[SEARCH]
    if situation.consulted and options:
        scores = situation.router.scores(situation.current.text.split(FOLLOW_UP_SEPARATOR)[0])
        harmless = [option for option in scores if not option.writes or option.slots]
        return max(harmless, key=scores.__getitem__, default=None)
    specialists = situation.router.menu.of_kind("specialist")
    only = len(options) == len(specialists) == 1 and len(situation.agent.collaborators) == 1
    return specialists[0] if only and situation.router.best(situation.current.text, 0.05) else None


def _report(situation: Situation) -> list[str]:
    current, options = situation.current, situation.router.menu.options
    paragraphs: list[str] = []
    for name in dict.fromkeys(result.tool for result in current.results):
        option, results = options.get(name), current.results_of(name)
        if option is None or option.kind != "tool":
            paragraphs += [_relay(situation, result) for result in results if option or result.code]
        elif not _was_only_a_prerequisite(option, situation):
            paragraphs += _tool_report(situation, option, results)
    # A question goes last, where the person will answer it.
    return sorted(dict.fromkeys(paragraphs), key=lambda paragraph: paragraph.endswith(("?", "？")))


def _run_after(option: Option, situation: Situation) -> list[Option]:
    options = situation.router.menu.options
    used = (options.get(result.tool) for result in situation.current.results)
    return [later for later in used if later and later.tool and later.tool.after == option.name]


def _was_only_a_prerequisite(option: Option, situation: Situation) -> bool:
    """Whether the tool ran only as a prerequisite of a write, whose result is enough to report."""
    failed = any(result.code for result in situation.current.results_of(option.name))
    return not failed and any(later.writes for later in _run_after(option, situation))


def _tool_report(situation: Situation, option: Option, results: Sequence[Result]) -> list[str]:
    lines = [format_result(option, result, situation.language) for result in results]
    if len(lines) > 1 and not any("\n" in line for line in lines):
        lines = ["\n".join(f"- {line}" for line in lines)]
    succeeded = [result for result in results if not result.code]
    if len(succeeded) < 2 or option.writes or _run_after(option, situation):
        return lines
    verdict = compare(
        option, succeeded, situation.language, wanted=has_cue("compare", situation.current.text)
    )
    return [*lines, verdict] if verdict else lines


def _relay(situation: Situation, result: Result) -> str:
    language = situation.language
    if result.code:
        return format_failure(None, result, language)
    if result.tool != SEARCH:
        return str(result.get("answer") or result.get("text") or result.data)
    passages = result.get("passages", [])
    subject, _, question = result.arguments.get("query", "").rpartition(FOLLOW_UP_SEPARATOR)
    if found := quote(question, passages, subject):
        return f"{found.text} {found.cite}"
    if situation.current.corrected and passages:
        return t("offline.not_covered_nearest", language, cite=passages[0]["cite"])
    return t("offline.not_covered", language)
