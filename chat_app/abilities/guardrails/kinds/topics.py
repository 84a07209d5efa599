"""Allowed and refused topics, by the words that a text shares with examples of them."""

import math
import re
from collections import Counter, defaultdict
from functools import lru_cache

from pydantic import Field

from chat_app.abilities.guardrails.normalized_text import UNSPACED, plain
from chat_app.engine.guardrail import Evidence, Finding, RuleCheck
from chat_app.text.catalogue import t
from chat_app.workspace.definitions import Agent, GuardrailSpec, at_every_point
from chat_app.workspace.workspace import Workspace

_CLOSE_ENOUGH = 0.3
_LONGEST_REPLY = 8
"""In subject words: a name, an address or a choice, given because the agent asked for it."""
_LONG_SENTENCE = 6
"""More subject words than this no longer lower a sentence's score for a refused topic."""

_SENTENCE_END = re.compile(r"[.!?;]\s|[\n。]")
_REQUEST = re.compile(
    r"[?¿]|[吗呢写讲]|什么|怎么|如何|多少|帮我|告诉|推荐"
    r"|^\W*+(?:please |por favor,? )?(?:what|whats|who|how|why|when|where|which|can|could|should|is|are|do"
    r"|does|tell|write|give|explain|recommend|translate|i (?:want|need)|que|quien|como|cual|cuanto|cuando"
    r"|donde|dime|decime|dame|cuenta\w*|contame|escrib\w+|explica\w*|quiero|necesito)\b"
)
_CONTINUES = re.compile(r"\W*+(?:(?:and|or|what about|how about|y|o)\b|那)")
_COMMON = frozenset(
    """
    a about after again all also am an and any anything are as at back be because been before being both but
    by can cannot cant could did didn do does doesn doing don done dont else even ever for from get give go
    going good got had has have he her here him his how if im in into is isn it its just know let like ll
    long make many may me mean might more most much must my need new next no none nor not now of off on one
    only or other our out over please re really right same say see she should show so some something still
    such take tell than that the their them then there these they think this those to too try two three up
    us use ve very want was way we well were what whats when where which while who whom why will with won
    would you your afternoon ahead awesome bye cheers confirm correct evening explain fine first goodbye
    great hello help hey hi last lot morning nice nope ok okay perfect question second sorry sounds sure
    thank thanks welcome yeah yep yes today tomorrow tonight yesterday monday tuesday wednesday thursday
    friday saturday sunday
    al algo algun alguna ante aqui asi como con cual cuales cuando cuanta cuantas cuanto cuantos dame de
    debo deberia decir decime del desde dime donde dos el ella ellos en entre era eres es esa ese eso esta
    estan estas este esto estoy favor fue ha hace hacer hasta hay la las le les lo los mas mi mis muy nada
    necesito ni nos nuestro otra otro para pero podes podria por porque puede puedes puedo que quien quiero
    quisiera saber se ser si sin sobre son soy su sus tal tambien te tengo ti tiene tienen todo tu tus un
    una uno unos usted vos ya yo adios ayuda ayudar ayudarme bien buen buena buenas bueno buenos chau claro
    confirmo correcto dale dia dias genial gracias hola listo luego muchas noches perdon perfecto pregunta
    primero segundo tardes vale hoy manana ayer lunes martes miercoles jueves viernes sabado domingo
    """.split()  # noqa: SIM905
)
_COMMON_CHINESE = re.compile(
    "早上好|下午好|晚上好|对不起|没问题|为什么|怎么样|你好|您好|谢谢|感谢|再见|请问|可以|什么|怎么|如何|多少|应该|需要|告诉"
    "|知道|一下|一个|今天|明天|昨天|确认|没有|帮助|[的了吗呢吧啊呀嗯我你您他她它们是在有和与这那哪请想要能不好对也都就很把给帮个做]"
)
_WORD = re.compile(rf"[^\W\d_{UNSPACED}]{{2,}}")
_UNSPACED_RUN = re.compile(rf"(?:(?=\w)[{UNSPACED}])+")
_ENDING = re.compile(r"(?<=...)(?:ing|ed|ies|ando|iendo|ar|er|ir|[aeo]?s|[aeoy])$")


class Settings(GuardrailSpec):
    actions = at_every_point("block", "warn", default="input")
    needs = ("allowed", "refused")
    phrases = ("allowed", "refused")

    allowed: list[str] = Field(default=[])
    refused: list[str] = Field(default=[])


class Topics(RuleCheck):
    spec: Settings

    def __init__(self, spec: Settings, workspace: Workspace, agent: Agent) -> None:
        super().__init__(spec, workspace, agent)
        # What the agent's own examples ask is always allowed.
        allowed = [subject_words(plain(example)) for example in (*spec.allowed, *agent.examples)]
        examples = allowed + [subject_words(plain(example)) for example in spec.refused]
        self._first_refused = len(allowed)
        self._allowed_words = set().union(*allowed)
        self._refused_whole = {_letters_and_digits(plain(example)) for example in spec.refused}
        # A word counts for the side that uses it, and less the more the other side uses it too.
        sides = [
            Counter(word for words in side for word in words) for side in (allowed, examples[len(allowed) :])
        ]
        self._uses: defaultdict[str, list[tuple[int, float]]] = defaultdict(list)
        for index, words in enumerate(examples):
            for word in words:
                rates = sides[0][word] / max(1, len(allowed)), sides[1][word] / max(1, len(spec.refused))
                share = rates[index >= len(allowed)] / sum(rates)
                self._uses[word].append((index, share / math.sqrt(len(words))))

    def find(self, text: str, evidence: Evidence) -> Finding | None:
        folded = plain(text)
        sentences = [subject_words(sentence) for sentence in _SENTENCE_END.split(folded)]
        if _letters_and_digits(folded) in self._refused_whole or any(map(self._is_refused, sentences)):
            key, topic = "guardrails.topic_refused", "refused"
        elif self.spec.allowed and self._is_off_topic(set().union(*sentences), folded, text, evidence):
            key, topic = "guardrails.topic_not_allowed", "not_allowed"
        else:
            return None
        return Finding(
            t(key, evidence.ctx.language),
            advice="Your answer went into a topic that you must leave alone. Keep to your own subject, "
            "or say briefly that you cannot help with this.",
            details={"topic": topic},
        )

    def _is_refused(self, words: set[str]) -> bool:
        scores: defaultdict[int, float] = defaultdict(float)
        for word in sorted(words & self._uses.keys()):
            for index, weight in self._uses[word]:
                scores[index] += weight
        refused = max((score for index, score in scores.items() if index >= self._first_refused), default=0)
        allowed = max((score for index, score in scores.items() if index < self._first_refused), default=0)
        return refused > allowed and refused >= _CLOSE_ENOUGH * math.sqrt(min(len(words), _LONG_SENTENCE))

    def _is_off_topic(self, words: set[str], folded: str, text: str, evidence: Evidence) -> bool:
        if not words or words & self._allowed_words:
            return False
        if evidence.at != "input":
            return len(words) > _LONGEST_REPLY // 2
        follows_up = any(said != text for said in evidence.said)
        if _REQUEST.search(folded):
            return not (follows_up and len(words) <= 2 and _CONTINUES.match(folded))
        return len(words) > (_LONGEST_REPLY if follows_up else 2)


def _letters_and_digits(folded: str) -> str:
    return "".join(filter(str.isalnum, folded))


@lru_cache(maxsize=20_000)
def _stem(word: str) -> str:
    return _ENDING.sub("", word[:20])[:5]


def subject_words(folded: str) -> set[str]:
    """Rough stems, and for Chinese pairs of characters, without greetings and grammar."""
    found = set(map(_stem, set(_WORD.findall(folded)) - _COMMON))
    if not folded.isascii():
        for run in _UNSPACED_RUN.findall(_COMMON_CHINESE.sub(" ", folded)):
            found.update(run[at : at + 2] for at in range(max(1, len(run) - 1)))
    return found
