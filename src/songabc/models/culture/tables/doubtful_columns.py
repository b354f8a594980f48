"""Refusals of columns that may change what a repertoire table means."""

import re
from collections.abc import Hashable, Sequence
from itertools import compress
from textwrap import shorten

import numpy as np

from songabc.models.culture.tables.coordinates import AXES
from songabc.models.culture.tables.layout import INDIVIDUAL, TYPE, Layout
from songabc.models.culture.tables.marks import MARKS, holds_counts, times_sung
from songabc.tables.labels import name_key, name_pattern
from songabc.tables.numbers import MISSING
from songabc.tables.table import REMARKS, Column

SEASON_DAYS = 210  # a southern season spans New Year

_SAMPLING = re.compile(r"year|season|replicate|species|(?<![a-z])(yr|rep|run|sim|simulation|iteration)(?![a-z])")
_NOT_SAMPLING = re.compile(r"(?<![a-z])(day.?of|age|old|first|second|birth|born|hatch|fledg|cohort|recruit|ring|band)")
_YEAR = re.compile(r"(?<![\d.])(19[5-9]|20[0-4])\d(?!\d|[.,](?!0$)\d+$)")
_DATE = re.compile(r"(\d\d?[-/. ]\w{1,9}[-/. ]\d\d(\d\d)?|(19|20)\d\d[-/.]?[01]\d[-/.]?[0-3]\d)([ T_].*)?")
_PRESENCE = Column("present", ("presence", "count", "freq", "n", "value", "sung", "sings", "heard", "detected", "used"))
_TYPE_LIKE = Column("motif", ("element", "label", "variant", *TYPE.synonyms, *TYPE.loose))
_FROM_CLASSIFY = ("unit", "own label", "file", "start_s")
_OF_RECORDING = ("date", "time", "hour", "start", "rendition", "temperature", "temp")
_OF_PLACE = tuple(name for axis in AXES for name in (axis.name, *axis.synonyms))
_DESCRIPTIONS = Column(REMARKS.name, (*REMARKS.synonyms, *_FROM_CLASSIFY, *_OF_RECORDING, *_OF_PLACE))


def check_one_sample(layout: Layout) -> None:
    """Years, replicates or species would be pooled, as if all those birds had lived together."""
    population = [layout.table.header[at] for at in layout.population]
    for at, name in layout.spare.items():
        values: dict[str, set[str]] = {}
        for home, cell in set(zip(layout.homes, layout.table.cells(at), strict=True)):
            if cell.strip().lower() not in MISSING and not _NOT_SAMPLING.search(name.lower()):
                values.setdefault(home, set()).add(cell.strip())
        for home, cells in sorted(values.items()):
            is_sampling = bool(_SAMPLING.search(name.lower())) or all(map(_YEAR.fullmatch, cells))
            if len(cells) > 1 and (is_sampling or _spans_seasons(name, cells)):
                doubt = f"{name!r} runs from {min(cells)} to {max(cells)} in {home!r}, so several years or samples "
                doubt += "would be pooled. Keep the rows of one, or give each a population"
                split = [("each is a population of its own", "population", [*population, name])] * is_sampling
                raise layout.refusal(None, doubt, *split, ("they are one sample", "ignore", name))


def _spans_seasons(name: str, cells: set[str]) -> bool:
    years = {found[0] if (found := _YEAR.search(cell)) else "" for cell in cells}
    names_years = len(years) > 1 and "" not in years
    if not (names_years or "date" in name.lower() or 2 * sum(bool(_DATE.fullmatch(c)) for c in cells) > len(cells)):
        return False
    import pandas as pd  # slow to import

    # A spreadsheet counts days from 1900.
    texts = [str(pd.Timestamp(int(c) - 25569, unit="D")) if re.fullmatch(r"[2-6]\d{4}", c) else c for c in cells]
    readings = (
        pd.to_datetime(texts, format="mixed", dayfirst=first, errors="coerce", utc=True) for first in (False, True)
    )
    return all(
        d.max().year > d.min().year and (d.max() - d.min()).days > SEASON_DAYS if d.notna().any() else names_years
        for d in readings
    )


def check_no_absences(layout: Layout, types: list[str]) -> None:
    """A column of marks that differ within a bird describes the row, and may say that the type was not sung."""
    table, birds = layout.table, layout.birds
    for at, name in layout.spare.items():
        if _DESCRIPTIONS.names(name) or TYPE.names(name) or not (_PRESENCE.names(name) or holds_counts(table, at)):
            continue
        counts, cells = times_sung(table, at), table.cells(at)
        absent = (counts == 0) | [cell.strip() == "?" for cell in cells]
        gaps = np.array([cell.strip().lower() in MISSING for cell in cells])
        if gaps.all() or (absent.mean() < 0.5 and (counts[~absent] != 1).mean() > 0.25):
            absent &= ~gaps  # a few gaps among amounts are only gaps
        sung = set(compress(zip(birds, types, strict=True), ~absent))  # another row may settle it
        absent &= [pair not in sung for pair in zip(birds, types, strict=True)]
        varies = _distinct(birds, absent.tolist()) > len(layout.names)
        numbers_rows = len(set(cells)) == len(cells) > 2
        if absent.any() and (_PRESENCE.names(name) or (varies and not numbers_rows)):
            index = int(absent.argmax())
            doubt = f"{name} is {cells[index]!r}, but each row counts as a type that the bird sings"
            readings = ("that column says whether it does", "present", name), ("it does not say", "ignore", name)
            raise layout.refusal(index, doubt, *readings)


def check_not_a_category(layout: Layout, role: Column, at: int) -> None:
    """A column called `male` or `type` may sort the rows into a few classes, while another names the bird or type."""
    if role.name in layout.told:
        return
    table, name, labels = layout.table, layout.table.header[at], layout.table.cells(at)
    spellings = set(labels)
    kinds = {label.strip().lower() for label in spellings}
    is_flag = kinds <= {*MARKS, "0", "1", "m", "male", "female"} and len(labels) > 10
    wording = r"\D+" if len(kinds) <= 3 else r"\D{3,}"
    is_category = is_flag or (len(kinds) <= 8 and all(re.fullmatch(wording, kind) for kind in kinds))
    rival = None
    for other, title in layout.spare.items():
        values = table.cells(other)
        count, is_synonym = len(set(values)), (_TYPE_LIKE if role is TYPE else role).names(title)
        if count <= len(spellings) or _DESCRIPTIONS.names(title):
            continue
        is_nested = _distinct(values, labels) == count
        if role is INDIVIDUAL and (is_category or len(kinds) <= 3):
            likely = is_synonym or (is_nested and count > 9 and name_key(name) != role.name)
        elif role is INDIVIDUAL:
            likely = is_synonym and count < len(values) and name_key(name) != role.name
        elif _distinct(values, layout.birds) <= 1.2 * count:  # birds do not share its values
            likely = is_category and is_synonym
        else:  # `song` may name the recording, and numbers may count the syllables of one
            is_named = is_synonym and (len(kinds) <= 3 or not "".join(values).isdecimal())
            likely = is_category or (name_key(title) != "song" and (is_nested or is_named))
        if likely and (is_synonym or not rival):
            rival = title
    if rival or is_flag:
        doubt = f"{name!r} may be a category and not the {role.name}: it holds {shorten(', '.join(sorted(kinds)), 60)}"
        instead = (f"{repr(rival) if rival else 'another column'} is the {role.name}", role.name, rival or "NAME")
        raise layout.refusal(None, doubt, instead, (f"{name!r} is", role.name, name))


def check_not_wide(layout: Layout, at: int) -> None:
    name = layout.table.header[at]
    if more := [other for other in layout.spare.values() if name_key(other).rstrip("0123456789") == name_key(name)]:
        doubt = f"{more[0]!r} may hold further types. Give each type a row"
        raise layout.refusal(None, doubt, ("it means something else", "ignore", more))
    if "type" in layout.told or len(layout.names) < len(layout.birds):
        return
    marked = [title for other, title in layout.spare.items() if holds_counts(layout.table, other)]
    for first, second, third in zip(marked, marked[1:], marked[2:], strict=False):
        if name_pattern(first) == name_pattern(second) == name_pattern(third):
            doubt = f"the types may be under {name!r}, or have a column each from {first!r} on"
            raise layout.refusal(None, doubt, ("the former", "type", name), ("the latter", "first_type", first))


def _distinct(*columns: Sequence[Hashable]) -> int:
    return len(set(zip(*columns, strict=True)))
