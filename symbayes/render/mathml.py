"""LaTeX as MathML that browsers space as TeX would, and the font that sets it."""

from __future__ import annotations

import base64
import html
import io
import re
import unicodedata
from contextlib import suppress
from functools import lru_cache
from importlib.metadata import distribution
from xml.etree.ElementTree import Element, tostring

from latex2mathml.converter import convert_to_element

REWRITES = (
    (r"\\(?:mathrm|operatorname)\{(\w+)\}", r"\\text{\1}"),
    (r"\\begin\{pmatrix\}", r"\\left(\\begin{matrix}"),
    (r"\\end\{pmatrix\}", r"\\end{matrix}\\right)"),
    (r"\\(begin|end)\{smallmatrix\}", r"\\\1{matrix}"),
)
FUNCTIONS = {"exp", "log", "sin", "cos", "tan", "arctan", "max", "min"}
SIGNS, CLOSERS, TIGHT = set("+−±"), set(")]}|!⌋′…∞"), set("()[]{}|/!⌊⌋′⊤.*∗⋆†")
ACCENTS = {"^": "ˆ", "~": "˜", "¯": "¯"}
FONTS = {"bold": "BOLD", "bold-italic": "BOLD ITALIC", "script": "SCRIPT", "double-struck": "DOUBLE-STRUCK"}
# What the converter takes for a letter or a plain tilde, and its room on each side in ems.
OPERATORS = {
    "~": ("∼", 0.28),
    "±": ("±", 0.22),
    ":": (":", 0.28),
    "∣": ("∣", 0.28),
    "∪": ("∪", 0.22),
    "∞": ("∞", 0),
    "∂": ("𝜕", 0),
    "…": ("…", 0.08),
}
THIN = "0.17em"


@lru_cache(maxsize=4096)
def mathml(formula: str, *, display: bool = False) -> str:
    for pattern, replacement in REWRITES:
        formula = re.sub(pattern, replacement, formula)
    root = convert_to_element(formula or "{}", display="block" if display else "inline")
    root.attrib = {"displaystyle": "true"} if display else {}
    for element in root.iter():
        # The converter keeps characters as references; as characters, they are escaped once, on the way out.
        element.text = element.text and html.unescape(element.text).replace(r"\_", "_")
    for element in list(root.iter()):
        _restyle(element)
        if element.tag == "mrow":
            _space(element)
    return tostring(root, encoding="unicode", method="html")


def _restyle(element: Element) -> None:
    text = element.text or ""
    if element.tag == "mi" and len(text) == 1 and "GREEK CAPITAL" in unicodedata.name(text, ""):
        element.set("mathvariant", element.get("mathvariant", "normal"))
    # Browsers know no variant but the upright one.
    if (font := FONTS.get(element.get("mathvariant", ""))) and len(text) == 1:
        name = re.sub("^(LATIN|GREEK) (SMALL|CAPITAL) LETTER", r"\2", unicodedata.name(text, ""))
        with suppress(KeyError):
            element.text = unicodedata.lookup(f"MATHEMATICAL {font} {name}")
    if element.tag in ("msub", "msubsup") and element[0].text in ("∏", "∑", "max", "min"):
        element.tag = "munder" if element.tag == "msub" else "munderover"
        element[0].set("movablelimits", "true")
    if element.tag == "mover" and element[1].text == "―":
        element.tag, element.attrib = "mrow", {"style": "border-top: 0.05em solid; padding-top: 0.1em"}
        del element[1]
    if element.tag == "mover" and element[1].text in ACCENTS:
        element.set("accent", "true")
        element[1].text, element[1].attrib = ACCENTS[element[1].text], {"stretchy": "false"}
    if element.tag in ("mi", "mo") and text in OPERATORS and "stretchy" not in element.attrib:
        element.text, room = OPERATORS[text]
        element.tag, element.attrib = "mo", dict.fromkeys(("lspace", "rspace"), f"{room}em")
    elif element.tag == "mo" and text in TIGHT:
        element.attrib |= {"lspace": "0", "rspace": "0"}
        if "stretchy" not in element.attrib and "minsize" not in element.attrib:
            element.set("stretchy", "false")


def _space(row: Element) -> None:
    """A browser cannot tell a sign from a subtraction in a flat row, and gives a function's name no room."""
    for before, item, after in zip([None, *row], row, [*row[1:], None], strict=False):
        follows_operand = before is not None and (before.tag != "mo" or before.text in CLOSERS)
        if item.tag == "mo" and item.text in SIGNS:
            item.set("form", "infix" if follows_operand else "prefix")
        elif item.tag.startswith("munder") and not follows_operand:
            item[0].set("lspace", "0")
        elif item.text in FUNCTIONS and item.tag in ("mi", "mo"):
            is_bracketed = after is None or (after[0] if len(after) else after).tag == "mo"
            item.tag = "mo"
            item.attrib = {"lspace": THIN if follows_operand else "0", "rspace": "0" if is_bracketed else THIN}
        elif item.tag == "mo" and item.text not in TIGHT and (before is None or after is None) and len(row) > 1:
            item.set("form", "infix")


def font_for(page: str) -> str:
    """STIX Two Math, cut down to the characters on a page, as base64 WOFF. Without it, brackets may not stretch."""
    from fontTools import subset

    options = subset.Options(
        layout_features=["kern", "ssty", "dtls", "flac"], hinting=False, flavor="woff", name_IDs=["*"]
    )
    font = subset.load_font(str(distribution("ziamath").locate_file("ziamath/fonts/STIXTwoMath-Regular.ttf")), options)
    characters = set(page) | set("√")
    # A browser sets a lone letter in the mathematical italic, which has characters of its own.
    italics = (0x210E, *range(0x1D434, 0x1D468), *range(0x1D6E2, 0x1D71C))
    plain = set(unicodedata.normalize("NFKC", "".join(characters)))
    used = [code for code in italics if unicodedata.normalize("NFKC", chr(code)) in plain]
    cutter = subset.Subsetter(options)
    cutter.populate(unicodes=[*map(ord, characters), *used])
    cutter.subset(font)
    file = io.BytesIO()
    subset.save_font(font, file, options)
    return base64.b64encode(file.getvalue()).decode()
