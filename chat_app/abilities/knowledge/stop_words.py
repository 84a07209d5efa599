"""Words that say little about a question's subject, written without accents. The lists are model-written.

Grammar words are not searched for. Everyday words are, but finding one is weak evidence that a passage
answers the question: a small base cannot tell by its own counts that "time" is common and "dog" is not.
"""

GRAMMAR = {
    "english": """
        a about again all also am an and any anyone anything are aren as at be because been being both but
        by can cannot could couldn d did didn do does doesn doing don during each else for from had has have
        having he hello her here hers hey hi him his how i if in into is isn it its just ll m many may me
        might much must my myself no nor not of on onto or our ours please re s shall she should so some
        someone something such t than thank thanks that the their theirs them then there these they this
        those to too until up us ve very was wasn we were what whats when where whether which while who whom
        whose why will with won would you your yours
    """,
    "spanish": """
        a al algo alguien algun alguna algunas alguno algunos ante aqui asi aunque cada como con cual cuales
        cualquier cuando cuanta cuantas cuanto cuantos de debe deben debo del desde donde durante e el ella
        ellas ellos en entre era eran eres es esa esas ese eso esos esta estaba estan estar estas este esto
        estos estoy favor fue fueron gracias ha habia han has hasta hay he hola la las le les lo los mas me
        mi mis mucho muy ni no nos nosotros nuestra nuestro o os para pero podemos podria por porque puede
        pueden puedes puedo que quien quienes se sea segun ser si sido sobre son soy su sus tambien te
        tenemos tener tengo tiene tienen tienes tu tus u un una unas uno unos usted ustedes y ya yo
    """,
}

EVERYDAY = {
    "english": """
        able actually after allow already always another answer around ask available away back bad become
        before begin best better between big bring call case change come cost current day describe detail
        different document down early end even ever every exactly example explain far few find first free get
        give go going good got great happen help high hour idea include info information instead keep kind
        know last late later leave let like list little long look lot made main make mean mention minute
        month more most name near need never new next now number off offer often ok okay old one only other
        out over own part people per person place policy possible price provide put question quick really
        right rule same say see set show small somewhere soon start still sure take talk tell thing think
        three through time today told tomorrow tonight took try turn two type under use used want way week
        well without wonder work world year yes yesterday
    """,
    "spanish": """
        acerca ahora ano antes ayer ayuda ayudar bien buen buena buenas bueno buenos cambiar caso conocer
        corresponde cosa cuesta cuestan dame dar decir despues detalle dia dice dime disponible documento dos
        ejemplo empezar encontrar existe explica explicar forma gente gran grande gustaria hace hacer hago
        hora hoy idea incluye informacion ir llama llamar llevar lugar manana manera mayor mejor menos mes
        minuto mismo momento mundo necesita necesito noche nombre nuevo numero nunca ocurre ofrece ofrecen
        otra otro parte pasa permite persona poco poder politica poner posible precio pregunta primer primero
        queda quedan querer queria quiero quisiera regla saber semana siempre significa sin solo tarde tiempo
        tipo toda todo todos tomar traer tres usa usar vale veces ver vez voy
    """,
}

CHINESE_GRAMMAR = """
    为什么 什么时候 什么样 怎么样 怎么办 是不是 有没有 能不能 可不可以 多长时间 请问 你好 您好 谢谢
    什么 怎么 怎样 如何 为何 哪里 哪儿 哪个 哪些 哪一 哪种 多少 多久 是否 能否 可以 我们 你们
    他们 这个 那个 这些 那些 一下 一个 告诉 知道 的 了 吗 呢 吧 啊 呀 是 我 你 您 他 她 它
    谁 哪 这 那 几
""".split()  # noqa: SIM905
CHINESE_EVERYDAY = frozenset(
    "一二三两个不有在和与或及也都就还又很最太更要想能会可得地着过被把给让对从到向为以于之其此该所请"
    "带上下中里前后来去做用说看好大小多少人们时候间天今明年月日号点些种样么没需应如果怎问题现情况关"
)
