"""Words of grammar, courtesy and the calendar, which say nothing of a text's subject."""

import re

from chat_app.abilities.guardrails.normalized_text import plain

ENGLISH_WORDS = frozenset(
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
    january february march april june july august september october november december st nd rd th pm
    """.split()  # noqa: SIM905
)
SPANISH_WORDS = frozenset(
    """
    al algo algun alguna ante aqui asi como con cual cuales cuando cuanta cuantas cuanto cuantos dame de
    debo deberia decir decime del desde dime donde dos el ella ellos en entre era eres es esa ese eso esta
    estan estas este esto estoy favor fue ha hace hacer hasta hay la las le les lo los mas mi mis muy nada
    necesito ni nos nuestro otra otro para pero podes podria por porque puede puedes puedo que quien quiero
    quisiera saber se ser si sin sobre son soy su sus tal tambien te tengo ti tiene tienen todo tu tus un
    una uno unos usted vos ya yo adios ayuda ayudar ayudarme bien buen buena buenas bueno buenos chau claro
    confirmo correcto dale dia dias genial gracias hola listo luego muchas noches perdon perfecto pregunta
    primero segundo tardes vale hoy manana ayer lunes martes miercoles jueves viernes sabado domingo
    enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre
    """.split()  # noqa: SIM905
)
COMMON_WORDS = ENGLISH_WORDS | SPANISH_WORDS
COMMON_CHINESE = re.compile(
    "早上好|下午好|晚上好|对不起|没问题|为什么|怎么样|你好|您好|谢谢|感谢|再见|请问|可以|什么|怎么|如何|多少|应该|需要|告诉"
    "|知道|值得|一些|一下|一个|今天|明天|昨天|确认|没有|帮助|[的了吗呢吧啊呀嗯我你您他她它们是在有和与这那哪请想要能不好对也都就很把给帮个做]"
)


def is_english(text: str) -> bool:
    words = set(re.findall("[a-z]+", plain(text)))
    english, spanish = len(words & ENGLISH_WORDS), len(words & SPANISH_WORDS)
    return english > spanish or (
        english == spanish and not any(c.isalpha() and not c.isascii() for c in text)
    )
