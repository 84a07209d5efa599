"""OpenDocument and RTF files as bytes, edits to a zipped file, and what is read from any of them."""

import io
import zipfile
from dataclasses import replace

from chat_app.abilities.knowledge.blocks import Omission
from chat_app.abilities.knowledge.readers import as_text, read_document
from chat_app.text.catalogue import t
from tests.support.documents import saved

_ODF_NAMESPACES = " ".join(
    f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
    for name in ("office", "style", "text", "table", "draw", "fo")
)


def lines(name, data):
    document = read_document(name, data)
    blocks = [block for block in document.blocks if not isinstance(block, Omission)]
    return as_text(replace(document, blocks=blocks)).split("\n\n")


def omissions(name, data):
    blocks = read_document(name, data).blocks
    return [t(block.key, "en", **block.values) for block in blocks if isinstance(block, Omission)]


def zipped(parts):
    def write(buffer):
        with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in parts.items():
                archive.writestr(name, content)

    return saved(write)


def edited(data, replacements, added=None):
    """The zipped file with texts replaced in its XML. Each of them must occur."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    for old, new in replacements.items():
        assert any(old.encode() in content for content in parts.values()), old
        parts = {name: content.replace(old.encode(), new.encode()) for name, content in parts.items()}
    return zipped(parts | (added or {}))


def strict(data, *subjects):
    """The Office file with the namespaces of ISO 29500 Strict."""
    old, new = "http://schemas.openxmlformats.org", "http://purl.oclc.org/ooxml"
    names = {f"{old}/{subject}/2006/main": f"{new}/{subject}/main" for subject in subjects}
    return edited(
        data, names | {f"{old}/officeDocument/2006/relationships": f"{new}/officeDocument/relationships"}
    )


def opendocument(kind, body, styles=""):
    content = (
        f"<office:document-content {_ODF_NAMESPACES}>"
        f"<office:automatic-styles>{styles}</office:automatic-styles>"
        f"<office:body><office:{kind}>{body}</office:{kind}></office:body></office:document-content>"
    )
    return zipped({"content.xml": content})


def text_style(name, properties, family="text"):
    return (
        f'<style:style style:name="{name}" style:family="{family}">'
        f"<style:text-properties {properties}/></style:style>"
    )


def rtf(body):
    fonts = r"{\fonttbl{\f0 Arial;}{\f1\fcharset134 SimSun;}{\f2\fcharset2 Wingdings;}}"
    return rf"{{\rtf1\ansi\deff0{fonts}{{\stylesheet{{\s1 heading 1;}}}}{body}}}".encode()
