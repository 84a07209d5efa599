"""A task: one option, and all that has been said towards it."""

from dataclasses import dataclass, replace

from chat_app.offline.arguments import Form
from chat_app.offline.options import Option
from chat_app.offline.router import Router

THEN = " → "
"""Joins a request and its follow-ups into the one question that a specialist is sent."""
_MOST_MESSAGES = 8


@dataclass(frozen=True)
class Task:
    option: Option
    said: tuple[str, ...]
    background: tuple[str, ...] = ()
    """Earlier messages, meant for another option, that it may take values from."""
    inherited: tuple[Form, ...] = ()
    """The arguments of the task that it grew out of, as a booking does out of a quote."""
    waiting: bool = False
    """The person has been asked for something."""
    answer: str = ""
    """What the specialist last said to it."""

    @property
    def question(self) -> str:
        return THEN.join(_shortened((*self.background, *self.said)))

    def continued(self, text: str) -> "Task":
        return replace(self, said=_shortened((*self.said, text)), waiting=False)

    def turned_to(self, router: Router, option: Option, text: str) -> "Task":
        return Task(option, (text,), _shortened((*self.background, *self.said)), self.forms(router))

    def form(self, router: Router, option: Option | None = None) -> Form:
        """The arguments of its tool, or of another that must run first."""
        form = router.form(option or self.option)
        if not form.slots:
            return form
        for text in self.background:
            form.read(text, "background")
        for earlier in self.inherited:
            form.inherit(earlier)
        for index, text in enumerate(self.said):
            form.read(text, "reply" if index else "request")
        return form

    def forms(self, router: Router) -> tuple[Form, ...]:
        first = router.menu.before(self.option)
        return tuple(self.form(router, option) for option in (first, self.option) if option)


def messages_in(question: str) -> tuple[str, ...]:
    return _shortened(tuple(question.split(THEN)))


def _shortened(said: tuple[str, ...]) -> tuple[str, ...]:
    return (*said[:1], *said[1:][1 - _MOST_MESSAGES :])
