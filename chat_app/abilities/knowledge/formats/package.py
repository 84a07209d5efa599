"""The zip of XML parts that an Office Open XML, OpenDocument or EPUB file is."""

import io
import posixpath
import re
import zipfile
from typing import IO, Any
from urllib.parse import unquote

from lxml import etree

Element = Any
SAFE_PARSING: dict[str, Any] = {"resolve_entities": False, "remove_comments": True, "remove_pis": True}
_NOTHING = "<nothing/>"


class Package:
    """Tags and attributes lose their namespaces, which are all that differs in Strict files.

    An attribute that names a relationship gets a prefix: `r:id` is `rel-id`.
    """

    def __init__(self, data: bytes) -> None:
        self._archive = zipfile.ZipFile(io.BytesIO(data))
        self._names = {name.replace("\\", "/").lower(): name for name in self._archive.namelist()}
        self._parsed: dict[str, Element] = {}
        self._links: dict[str, dict[str, tuple[str, str]]] = {}

    def has(self, part: str) -> bool:
        return part.lower() in self._names

    def open(self, part: str) -> IO[bytes]:
        return self._archive.open(self._names[part.lower()])

    def read(self, part: str) -> bytes:
        return self._archive.read(self._names[part.lower()])

    def xml(self, part: str) -> Element:
        if part not in self._parsed:
            with self.open(part) as file:
                self._parsed[part] = plain(etree.parse(file, etree.XMLParser(**SAFE_PARSING)).getroot())
        return self._parsed[part]

    def optional_xml(self, part: str) -> Element:
        """An empty element where the part is missing."""
        return self.xml(part) if self.has(part) else etree.fromstring(_NOTHING)

    def target(self, part: str, link: str | None) -> str:
        """The part that a relationship's id leads to, or empty."""
        return self._links_of(part).get(link or "", ("", ""))[1]

    def related(self, part: str, kind: str) -> list[str]:
        """The parts of one kind, such as `styles`. Those of the whole file belong to the part ""."""
        return [target for each, target in self._links_of(part).values() if each == kind and self.has(target)]

    def related_xml(self, part: str, kind: str) -> Element:
        return self.optional_xml(next(iter(self.related(part, kind)), ""))

    def main_part(self) -> str:
        return self.related("", "officeDocument")[0]

    def properties(self) -> tuple[str, list[str]]:
        """The title and keywords."""
        core = self.related_xml("", "core-properties")
        return core.findtext("title", ""), re.split("[,;]", core.findtext("keywords", ""))

    def _links_of(self, part: str) -> dict[str, tuple[str, str]]:
        if part not in self._links:
            folder, name = posixpath.split(part)
            self._links[part] = {
                link.get("Id"): (
                    link.get("Type").rpartition("/")[2],
                    posixpath.normpath(posixpath.join("/", folder, unquote(link.get("Target", "")))).lstrip(
                        "/"
                    ),
                )
                for link in self.optional_xml(posixpath.join(folder, "_rels", f"{name}.rels"))
                if link.get("TargetMode") != "External"
            }
        return self._links[part]


def plain(root: Element) -> Element:
    """Removes namespaces, and the second copy of what is saved twice for older programs."""
    for element in root.iter(etree.Element):
        element.tag = element.tag.rpartition("}")[2]
        for name, value in element.items():
            namespace, _, local = name.rpartition("}")
            if namespace:
                del element.attrib[name]
                element.set(f"rel-{local}" if namespace.endswith("/relationships") else local, value)
    etree.strip_elements(root, "Fallback", with_tail=False)
    etree.strip_tags(root, "AlternateContent", "Choice")
    return root


def value(element: Element | None, path: str, attribute: str = "val") -> str | None:
    found = None if element is None else element.find(path)
    return None if found is None else found.get(attribute)


def is_true(text: str | None) -> bool:
    return text in ("1", "true", "on")


def is_on(element: Element | None, path: str) -> bool:
    """A switch such as <b/> is on unless its value says otherwise."""
    found = None if element is None else element.find(path)
    return found is not None and is_true(found.get("val", "1"))
