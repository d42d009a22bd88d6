"""Notes as Beamer frames, in which each step appears in its turn."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import accumulate
from math import ceil

from symbayes.render.breaking import width
from symbayes.render.latex import LatexPage
from symbayes.render.page import Item
from symbayes.render.rows import Row
from symbayes.steps.blocks import say

# In ems, below the frame's title.
HEIGHT = 21.5
TEXT_LINE = 1.25
AROUND_DISPLAY = 1.2
FIGURE = 21.0
# Which leaves room for a sentence of two lines.
TALLEST_BLOCK = HEIGHT - 2 * TEXT_LINE - 0.4


class Slides(LatexPage):
    LAYOUT = "slides.tex"

    def context(self) -> Item:
        context = super().context()
        sections, opening = context.pop("sections"), self.phrase(say("heading.model"))
        frames = [
            frame for section in sections for frame in self._frames(section["heading"] or opening, section["blocks"])
        ]
        return context | {"frames": frames}

    def _frames(self, heading: str | None, blocks: list[Item]) -> Iterator[Item]:
        """As many blocks to a frame as fit. A sentence stays with the display that it leads to."""
        frames: list[list[Item]] = [[]]
        for block in (piece for whole in blocks for piece in self._pieces(whole)):
            current = frames[-1]
            if current and sum(map(self._height, [*current, block])) > HEIGHT:
                lead = current[-1]["kind"] == "paragraph" and not current[-1]["text"].endswith(".")
                fits = self._height(current[-1]) + self._height(block) <= HEIGHT
                frames.append([current.pop()] if lead and fits and len(current) > 1 else [])
            frames[-1].append(block)
        for number, own in enumerate(frames):
            yield {"heading": heading, "continued": number > 0, "blocks": list(_in_turns(own))}

    def _pieces(self, block: Item) -> Iterator[Item]:
        """A block that is too tall for one frame, in parts that leave room for a sentence."""
        if block["kind"] == "figure":
            rows = 2 * block["columns"]
            yield from ({**block, "plots": block["plots"][k : k + rows]} for k in range(0, len(block["plots"]), rows))
            return
        if "rows" not in block or self._height(block) <= TALLEST_BLOCK:
            yield block
            return
        groups: list[list[object]] = []
        for row in block["rows"]:
            is_rest = isinstance(row, Row) and row.continues
            if is_rest and self._height({**block, "rows": [*groups[-1], row]}) <= TALLEST_BLOCK:
                groups[-1].append(row)
            else:
                groups.append([row])
        parts, left = [list[object]()], ""
        for group in groups:
            if parts[-1] and self._height({**block, "rows": parts[-1] + group}) > TALLEST_BLOCK:
                parts.append([])
            if isinstance(first := group[0], Row):
                # A chain that runs on to another frame says again what it is about.
                left = first.left or left
                group[0] = first if parts[-1] or first.continues else first._replace(left=left)
            parts[-1] += group
        for rows, first in zip(parts, accumulate(map(len, parts), initial=1), strict=False):
            yield {**block, "rows": rows, "first": first, "total": block.get("total") and rows is parts[-1]}

    def _height(self, block: Item) -> float:
        match block["kind"]:
            case "paragraph":
                return self._lines(block["text"]) * TEXT_LINE + 0.4
            case "listing":
                return sum(self._lines(row, 3) * TEXT_LINE + 0.5 for row in block["rows"]) + 0.5
            case "table":
                return (len(block["rows"]) + 1) * TEXT_LINE * 1.15 + 2
            case "figure":
                return FIGURE
            case "display":
                return sum(map(_row_height, block["rows"])) + AROUND_DISPLAY + block["boxed"]
        margin = max(width(row.left) for row in block["rows"])
        spare = (self.LINE - margin - max(width(row.right) for row in block["rows"])) / 2
        # A reason with no room beside its row goes beneath it.
        below = sum(
            bool(row.reason) and min(spare, 2) + margin + width(row.right) + _text_width(row.reason) + 1 > self.LINE
            for row in block["rows"]
        )
        return sum(_row_height(row.left + row.right) for row in block["rows"]) + below * TEXT_LINE + AROUND_DISPLAY

    def _lines(self, text: str, indent: float = 0) -> int:
        return ceil(_text_width(text) / (self.LINE - indent))


def _text_width(text: str) -> float:
    return sum(width(part) if k % 2 else 0.47 * len(part) for k, part in enumerate(re.split(r"(?<!\\)\$", text)))


def _row_height(row: str) -> float:
    matrix_rows = max((part.count(r"\\") + 1 for part in row.split("{pmatrix}")[1::2]), default=0)
    is_nested = re.search(r"\\frac\{[^{}]*\\(?:frac|left)|\}\{[^{}]*\\(?:frac|left)", row)
    is_big = re.search(r"\\(?:sum|prod)_\{[^{}]*=|\\sqrt\{\\frac", row)
    plain = 3.8 if is_nested else 3.3 if is_big else 2.7 if re.search(r"\\(?:frac|int|binom|bigg)", row) else 1.6
    return max(plain, 1.2 * matrix_rows + 0.5)


def _in_turns(blocks: list[Item]) -> Iterator[Item]:
    """Each block with the overlay on which it appears, and for a chain, that of each row."""
    turn, previous = 1, None
    for block in blocks:
        is_led_to = previous is None or (previous["kind"] == "paragraph" and not previous["text"].endswith("."))
        turn += not is_led_to
        first, turns = turn, []
        for position, row in enumerate(block["rows"] if block["kind"] in ("chains", "listing") else ()):
            turn += position > 0 and not getattr(row, "continues", False)
            turns.append(turn)
        yield {**block, "turn": first, "turns": turns}
        previous = block
