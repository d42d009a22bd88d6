"""Finding the mathematics in a document, among its prose, comments and code."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from symbayes.checker.tokens import Macro, pieces

ENVIRONMENTS = "equation|align|aligned|alignat|flalign|eqnarray|gather|multline|displaymath|math|dmath|IEEEeqnarray"
_MATHS = re.compile(
    r"\\\\(?![\[(]\s)|\\\$"
    rf"|\$\$(?P<a>.+?)\$\$|\\?\\\[(?P<b>.+?)\\?\\\]|(?P<c>\\begin\{{(?P<name>(?:{ENVIRONMENTS})\*?)\}}"
    r"(?:.*?\\end\{(?P=name)\}|.*?(?=\n\s*\n|\Z)))"
    r"|\\?\\\((?P<d>.+?)\\?\\\)|\$`?(?P<e>(?:[^$\\\n]|\\.|\n(?!\s*\n))+?)`?\$",
    re.S,
)
_DEFINITION = re.compile(
    r"\\(?:(?:re)?newcommand|providecommand|(?P<operator>DeclareMathOperator)|def)\*?\s*\{?\s*(?P<name>\\[A-Za-z]+)\s*\}?"
    r"\s*(?:\[(?P<count>\d)\]|(?P<marks>(?:#\d)*))\s*(?=\{)"
)
_HIDDEN = (
    r"\A---[ \t]*\n.*?\n---",
    r"<!--.*?-->",
    r"^[ \t]*(```|~~~)[ \t]*(?!\{?math\b|latex\b|tex\b|text\b)[{\w][^\n]*\n.*?^[ \t]*\1",
    r"\\begin\{(verbatim|lstlisting|minted|comment|tikzpicture|tikzcd|pspicture|picture|axis|alltt|Verbatim|Schunk|knitrout)\}.*?\\end\{\1\}",
    r"^[ \t]*(?::(?:label|nowrap|name):|\+\+\+)[^\n]*",
    r"\\(?:tikz|pgfplots)set\s*\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\}|\\tikz\b[^;]{0,500};",
    r"^<<[^\n]*>>=.*?^@",
    r"`r [^`\n]*`",
    r"\{#[\w:-]+\}",
    r"\(\\#eq:[\w-]+\)",
    r"https?://\S+",
    r"</?(?:div|span|img|a|p|br|center|font|script|b|i|td|tr|table|h\d)(?:\s[^<>\n]*=[^<>\n]*)?/?>",
)
# In "$\propto L \times$ prior", the formula goes on in words.
_ROLE_AS_FACTOR = re.compile(
    r"(\\times|\\cdot|\\propto) *\$ *(prior|likelihood)\b( *\$(?= *(?:\\times|\\cdot|\\propto|=)))?", re.I
)
LONGEST_CONTEXT = 900


class Passage(NamedTuple):
    """`style` is display, inline or plain. `before` is the prose since the last formula; `context` has more."""

    text: str
    line: int
    style: str
    before: str
    context: str = ""
    after: str = ""


def _blank(found: re.Match[str]) -> str:
    return re.sub(r"[^\n]", " ", found[0])


def read_document(text: str, suffix: str) -> tuple[list[Passage], dict[str, Macro]]:
    is_tex = suffix in (".tex", ".rnw", ".ltx") or bool(
        re.search(r"\\(documentclass|section|paragraph|begin\{document)", text)
    )
    text = re.sub(r"(?<!\\)%.*" if is_tex else r"(?m)^[ \t]*%.*", _blank, text)
    text, macros = _without_macros(text)
    for pattern in _HIDDEN:
        text = re.sub(pattern, _blank, text, flags=re.S | re.M)
    text = re.sub(
        r"(?ms)^[ \t]*``` ?\{?(?:math|latex|tex)\b\}?(.*?)^[ \t]*```",
        lambda found: found[1] if "$" in found[1] else f"$${found[1]}$$",
        text,
    )
    text = _ROLE_AS_FACTOR.sub(lambda found: f"{found[1]} \\text{{{found[2]}}} {'' if found[3] else '$'}", text)
    if not is_tex:
        text = (
            re.sub(r"(?m)^([ \t]*>)+(?!=)", _blank, text)
            .replace("&lt;", "<")
            .replace("&gt;", ">")
            .replace("&amp;", "&")
        )
    return sorted(_passages(text, is_tex), key=lambda passage: passage.line), macros


def _passages(text: str, is_tex: bool) -> Iterator[Passage]:
    starts = [0, *(found.end() for found in re.finditer("\n", text))]
    rest, end, marked = [], 0, set()
    for found in _MATHS.finditer(text):
        group = next((name for name in "abcde" if found[name]), None)
        if group is None:
            continue
        maths = re.sub(r"(?<![\\\d])%.*", "", found[group])
        maths = maths if is_tex else _unescaped(maths)
        before = " ".join(text[max(end, found.start() - 200) : found.start()].split())
        line = bisect_right(starts, found.start(group))
        context = text[max(0, found.start() - LONGEST_CONTEXT) : found.start()]
        yield Passage(
            maths, line, "inline" if group in "de" else "display", before, context, text[found.end() : found.end() + 60]
        )
        rest += [text[end : found.start()], _blank(found)]
        marked |= {line, bisect_right(starts, found.end())}
        end = found.end()
    if is_tex and end:
        return
    earlier = ""
    for number, line_text in enumerate("".join([*rest, text[end:]]).split("\n"), 1):
        cleaned = re.sub(
            r"^\s*(?:#+\s|[-*•]\s(?=\S+\s*[^-+*/\s])(?<=^..)|\(?\w{1,2}[.)]\s)|`|\*\*(?=[A-Z][a-z])|(?<=[a-z.:]{2})\*\*(?!\s*[-\d(])",
            " ",
            line_text,
        )
        if cleaned.strip() and number not in marked:
            yield Passage(cleaned, number, "plain", earlier, f"{earlier} {cleaned}")
            earlier = cleaned.strip()


def _unescaped(maths: str) -> str:
    """Without Markdown's own escapes."""
    is_doubled = re.search(r"\\\\(frac|theta|left|\{)", maths) and not re.search(r"(?<!\\)\\frac|begin", maths)
    if is_doubled:
        maths = re.sub(r"\\\\(?=[{}]|[A-Za-z]{3})", r"\\", maths)
    elif re.search(r"\\\\\{.*\\\\\}", maths, re.S):
        maths = re.sub(r"\\\\(?=[{}])", r"\\", maths)
    return re.sub(r"\\([_*])", r"\1", re.sub(r"\\\\\*", r"\\\\", maths))


def _without_macros(text: str) -> tuple[str, dict[str, Macro]]:
    macros, kept, position = {}, [], 0
    while found := _DEFINITION.search(text, position):
        end, depth = found.end(), 0
        for brace in re.finditer(r"\\.|[{}]", text[end : end + 5000], re.S):
            depth += (brace[0] == "{") - (brace[0] == "}")
            if not depth:
                end += brace.end()
                break
        body = text[found.end() + 1 : end - 1].replace("\n", " ")
        body = rf"\operatorname{{{body}}}" if found["operator"] else body
        macros[found["name"]] = Macro(int(found["count"] or len(found["marks"] or "") // 2), tuple(pieces(body)))
        kept += [text[position : found.start()], re.sub(r"[^\n]", " ", text[found.start() : end])]
        position = max(end, found.end())
    # A macro for an environment's ends is put in at once, so that the environment can be found.
    text = "".join([*kept, text[position:]])
    for name, macro in macros.items():
        if not macro.arguments and re.fullmatch(r"\s*\\(begin|end)\{[\w*]+\}\s*", body := "".join(macro.body)):
            text = re.sub(re.escape(name) + r"(?![A-Za-z])", lambda _, body=body: body, text)  # type: ignore[misc]
    return text, macros
