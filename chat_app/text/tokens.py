"""A quick guess at token counts, for where a provider has not given one."""


def estimate_tokens(text: str) -> int:
    # About four ASCII characters to a token, and one token for a Chinese character (three bytes).
    wide_bytes = 0 if text.isascii() else len(text.encode(errors="replace")) - len(text)
    return (2 * len(text) + 3 * wide_bytes + 7) // 8
