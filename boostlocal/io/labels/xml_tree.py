"""Parses XML into elements that know their line, with tags and attributes in lower case."""

import re
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError, TreeBuilder

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import DefusedXMLParser

from boostlocal.io.labels.text import line_of, read_bytes, read_text
from boostlocal.io.photos import DatasetError

_WHERE = " where"  # No XML attribute can have this name.
_DECLARATION = re.compile(rb"""\s*<\?xml[^>]*?encoding\s*=\s*["']([-\w.]+)["']""")
# Tools declare these whatever they write: dlib's imglab calls its UTF-8 "ISO-8859-1".
_USUAL_ENCODING = re.compile(rb"utf.*|(us-)?ascii|iso-?8859-1|latin-?1|(windows-|cp)1252", re.I)


def parse_xml(path: Path) -> Element:
    def element(tag: str, attributes: dict[str, str]) -> Element:
        lowered = {name.lower(): value for name, value in attributes.items()} if attributes else {}
        lowered[_WHERE] = line_of(name_of_file, blank_lines + expat.CurrentLineNumber)
        return Element(tag.rpartition("}")[2].lower(), lowered)

    text, name_of_file = _decoded(path), str(path)
    blank_lines = text[: len(text) - len(text.lstrip())].count("\n")
    parser = DefusedXMLParser(target=(builder := TreeBuilder(element)))
    # The parser would pass each tag on through Python code of its own, at twice the cost.
    expat = parser.parser
    expat.ordered_attributes = False
    expat.StartElementHandler, expat.EndElementHandler = builder.start, builder.end
    try:
        parser.feed(text.lstrip())
        return parser.close()
    except DefusedXmlException:
        raise DatasetError(f"{path} declares XML entities, which are not expanded") from None
    except ParseError as error:
        raise DatasetError(f"{path} is not well-formed XML: {error}") from None


def where_is(element: Element) -> str:
    return element.attrib[_WHERE]


def _decoded(path: Path) -> str:
    content = read_bytes(path)
    declared = _DECLARATION.match(content)
    if not declared or _USUAL_ENCODING.fullmatch(declared[1]):
        return read_text(path)
    encoding = declared[1].decode()
    try:
        return content.decode(encoding)
    except (LookupError, UnicodeError):
        raise DatasetError(
            f"{path} cannot be read as {encoding}, the encoding that it declares; "
            "save it as UTF-8, and declare that"
        ) from None
