"""Bytes into text."""


def decode(data: bytes) -> str:
    """Raises UnicodeDecodeError when the bytes are not text."""
    return data.decode(encoding_of(data))


def encoding_of(data: bytes) -> str:
    import chardet

    # Among all encodings, a short line with a euro sign reads best as DOS Hebrew.
    in_use = chardet.EncodingEra.MODERN_WEB
    found = chardet.detect(data, max_bytes=len(data) or 1, encoding_era=in_use, prefer_superset=True)
    return found["encoding"] or "utf-8"
