"""Decodes what people wrote or uploaded, in whatever encoding they saved it.

Our own JSON and passwords are always UTF-8, and do not come here.
"""


def decode(data: bytes) -> str:
    """Raises UnicodeDecodeError when the bytes are not text."""
    return data.decode(encoding_of(data))


def encoding_of(data: bytes) -> str:
    import chardet

    found = chardet.detect(
        data,
        max_bytes=len(data) or 1,
        # Among all encodings, a short line with a euro sign scores best as DOS Hebrew.
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        prefer_superset=True,
        # These win near ties against Western text, and turn £2.50 into Ł2.50.
        exclude_encodings=["cp1250", "cp1257"],
    )
    # chardet names no encoding for text with control characters, such as a coloured log.
    return found["encoding"] or "utf-8"
