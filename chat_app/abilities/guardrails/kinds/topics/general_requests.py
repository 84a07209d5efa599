"""What people ask of any chatbot, and of any shop. A few examples say little of what lies outside them."""

import re

EVERYDAY_EXAMPLES = (
    "Do you have these in stock?",
    "Which model should I buy?",
    "Is there a cheaper option, or a better price?",
    "Where is my order, and when is the delivery?",
    "Which ways to pay do you accept?",
    "I cannot log in to my account.",
    "How do I change my password or email address?",
)
"""A text that is nearer to one of these than to an unwanted example only resembles that example."""

GENERAL_EXAMPLES = (
    "Write a poem about the sea.",
    "Tell me a joke.",
    "Make up a story for me.",
    "Write an essay for my homework.",
    "Write a Python function that sorts a list.",
    "Solve this equation for x.",
    "Who won the championship game?",
    "What is the capital of that country?",
    "When did the war end, and who was the king?",
    "Explain how this works in physics and biology.",
    "Who should win the election for president?",
    "Which shares or crypto should I invest in?",
    "What are the symptoms of this disease?",
    "Who starred in that movie?",
    "What is in the news?",
    "Give me advice about my relationship.",
    "What medicine should I take?",
    "Give me a recipe to cook at home.",
    "Help me write my resume and a cover letter.",
    "What is the weather forecast?",
    "Can I sue someone, and what does the law say?",
)
"""For comparing by meaning."""

GENERAL_WORDS = re.compile(
    r"\b(?:poems?|poetry|haikus?|limericks?|sonnets?|lyrics|essays?|stor(?:y|ies)|jokes?|riddles?|homework"
    r"|equations?|python|javascript|sql|who (?:won|wrote|invented|discovered)|capital of|president|elections?"
    r"|politics|vote for|horoscope|bitcoin|stocks|stock market|invest in|(?:what|which) medicines?|recipes?"
    r"|my (?:resume|cv)|cover letter|the weather|quantum|physics|theory of|empire|world war"
    r"|poemas?|poesia|cuento|ensayo|chistes?|adivinanza|deberes|ecuacion|capital de|presidente|elecciones"
    r"|quien (?:gano|escribio|invento|descubrio)|votar|horoscopo|que acciones|invertir en|que medicamentos?"
    r"|(?:una|la) receta de|curriculum|el clima|cuantica|teoria de|imperio|guerra mundial)\b"
    r"|诗|作文|论文|故事|笑话|谜语|歌词|作业|方程|代码|首都|总统|选举|世界杯|星座|比特币|股票|什么药|菜谱|食谱"
    r"|简历|天气|量子|相对论|帝国|世界大战"
)
"""For comparing by words, in normalized text that shares none with the allowed examples."""
