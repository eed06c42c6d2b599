"""Settling what a file's offsets count, from its quoted entities and what fits."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import accumulate, product
from typing import NamedTuple

from ..errors import UserError
from .records import Mention, Notes, Record, check_length, make_record

MISQUOTED = "spans that differ from their quoted text, kept by offset"

_ASTRAL = re.compile("[\U00010000-\U0010ffff]")


class Claim(NamedTuple):
    """A span as a file gives it."""

    fragments: tuple[tuple[int, int], ...]
    label: str
    place: str
    quoted: str | None = None
    from_browser: bool = False  # so it may count an emoji as two
    settled: bool = False  # known to count code points


@dataclass
class Draft:
    text: str
    place: str
    claims: list[Claim] = field(default_factory=list)


class Reading(NamedTuple):
    """How the offsets of one file differ from code points with an exclusive end."""

    utf16: bool = False
    line_end: int = 0  # -1: CRLF counts as one; 1: LF counts as two
    first: int = 0  # the offset of the first character
    end_shift: int = 0

    def describe(self) -> str:
        causes = {
            "an emoji counts as two (UTF-16)": self.utf16,
            "CRLF counts as one character": self.line_end < 0,
            "a line end counts as two characters": self.line_end > 0,
            "the first character is 1, as after a BOM": self.first,
            "ends are inclusive": self.end_shift,
        }
        return " and ".join(cause for cause, holds in causes.items() if holds)


Fragments = list[tuple[int, int]]


def settle(drafts: list[Draft], unit: str | None, notes: Notes) -> list[Record]:
    """The records of one file, under the one reading that best explains all of it."""
    for draft in drafts:
        check_length(draft.text, draft.place)
    reading = _choose(drafts, unit)
    if reading != Reading():
        notes.add(f"file(s) with other offsets: {reading.describe()}")
    records = []
    for draft in drafts:
        spans = []
        for claim, fragments in _locate(draft, reading):
            if fragments is None:
                offsets = ";".join(f"{start} {end}" for start, end in claim.fragments)
                raise UserError(
                    f"{claim.place}: the span {offsets} ({claim.label}) does not fit its text of "
                    f"{len(draft.text)} characters. Correct its offsets."
                )
            spans += _as_span(draft.text, claim, fragments, notes)
        records.append(make_record(draft.text, spans, notes))
    return records


def _as_span(text: str, claim: Claim, fragments: Fragments, notes: Notes) -> list[Mention]:
    start, end = fragments[0][0], fragments[-1][1]
    if _visible(text[start:end]) != _visible(_covered(text, fragments)):
        notes.add("discontinuous spans left out", claim.place)
        return []
    if len(fragments) > 1:
        notes.add("spans merged from fragments around whitespace")
    if not _fits(text, claim, fragments):
        notes.add(
            MISQUOTED, f"{claim.place}: {text[start:end][:40]!r}, quoted {claim.quoted!r:.42}"
        )
    return [Mention(start, end, claim.label)]


def _choose(drafts: list[Draft], unit: str | None) -> Reading:
    claims = [claim for draft in drafts for claim in draft.claims]
    units = [unit == "utf16"] if unit else [False, True]
    if any(claim.quoted is not None for claim in claims):
        readings = [Reading(*way) for way in product(units, (0, -1, 1), (0, 1), (0, 1))]
        # The plainest wins a tie, and UTF-16 is likelier than a BOM.
        readings.sort(key=lambda reading: (sum(map(bool, reading)), reading.first))
        faults = {}
        for reading in readings:
            faults[reading] = _count_faults(drafts, reading)
            if not faults[reading]:
                break
        return min(faults, key=faults.__getitem__)
    if unit or not any(claim.from_browser for claim in claims):
        return Reading(utf16=units[0])
    plain, utf16 = (_count_faults(drafts, Reading(utf16=way)) for way in units)
    if not plain and not utf16:
        _refuse_if_ambiguous(drafts)
    return Reading(utf16=utf16 < plain)


def _refuse_if_ambiguous(drafts: list[Draft]) -> None:
    for draft in drafts:
        both = zip(_locate(draft, Reading()), _locate(draft, Reading(utf16=True)), strict=True)
        for (claim, plain), (_, utf16) in both:
            if plain and utf16 and plain != utf16:
                raise UserError(
                    f"{claim.place}: these offsets can be read in two ways, since some tools count "
                    f"an emoji as two. The {claim.label} is {_covered(draft.text, utf16)!r} with "
                    f"--offsets utf16, and {_covered(draft.text, plain)!r} with "
                    "--offsets codepoints. Give the one that is right."
                )


def _count_faults(drafts: list[Draft], reading: Reading) -> int:
    return sum(
        fragments is None or not _fits(draft.text, claim, fragments)
        for draft in drafts
        for claim, fragments in _locate(draft, reading)
    )


def _fits(text: str, claim: Claim, fragments: Fragments) -> bool:
    if claim.quoted is None:
        return True
    # Label Studio quotes a line break as a backslash and an n.
    quotes = (claim.quoted, claim.quoted.replace("\\n", ""))
    return _visible(_covered(text, fragments)) in map(_visible, quotes)


def _locate(draft: Draft, reading: Reading) -> Iterator[tuple[Claim, Fragments | None]]:
    """Each claim in code points, or None where it leaves the text or splits a character."""
    counted = _counted_offsets(draft.text, reading)
    for claim in draft.claims:
        theirs = range(len(draft.text) + 1) if claim.settled else counted
        shift = 0 if claim.settled else reading.end_shift
        fragments = [
            (bisect_left(theirs, start), bisect_left(theirs, end + shift))
            for start, end in claim.fragments
        ]
        exact = all(
            start <= end < len(theirs) and (theirs[start], theirs[end] - shift) == given
            for (start, end), given in zip(fragments, claim.fragments, strict=True)
        )
        yield claim, fragments if exact else None


def _counted_offsets(text: str, reading: Reading) -> range | list[int]:
    """For each offset in code points, what the file calls it."""
    widths: dict[int, int] = {}
    if reading.utf16:
        widths |= {match.start(): 2 for match in _ASTRAL.finditer(text)}
    if reading.line_end:
        pattern = "(?<=\r)\n" if reading.line_end < 0 else "(?<!\r)\n"
        # Nothing starts between CR and LF, so the CR is the one without width.
        back = reading.line_end < 0
        widths |= {m.start() - back: 1 + reading.line_end for m in re.finditer(pattern, text)}
    if not widths:
        return range(reading.first, reading.first + len(text) + 1)
    return list(accumulate((widths.get(at, 1) for at in range(len(text))), initial=reading.first))


def _covered(text: str, fragments: Fragments) -> str:
    return "".join(text[start:end] for start, end in fragments)


def _visible(text: str) -> str:
    return "".join(text.split())
