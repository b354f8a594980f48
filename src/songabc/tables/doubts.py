"""Signs that a repertoire table means something other than one bird's type in each row. Each is a refusal."""

import re
from collections import Counter
from collections.abc import Collection, Hashable, Mapping, Sequence

from songabc.tables.coordinates import AXES
from songabc.tables.labels import folded, name_key, name_pattern
from songabc.tables.layout import INDIVIDUAL, TYPE, Layout
from songabc.tables.marks import MARKS, holds_counts, times_sung
from songabc.tables.numbers import MISSING
from songabc.tables.table import REMARKS, Column

Parts = Mapping[str, list[str]]  # the types in each cell

SEASON_DAYS = 210  # a southern season spans New Year

_PLACEHOLDER = re.compile(
    r"|.*\?|-9+|na|nan|nd|null|none|nil|missing|other|unk|unid|unb?r?|ub|xx+"
    r"|(un|no[nt]?)(known|ring|band|mark|tag|id|identif|classif|assign|name|record|available)(g?ed|ied|d)?(bird|male)?"
    r"|(grand|sub)?total.*|.*totals?|sum|(over)?all(birds|males|types)?|mean|average"
)
_SPACING = re.compile(r"[\s._/()<>\u2013\u2014]|-(?!9)")
_SAMPLING = re.compile(r"year|season|replicate|species|(?<![a-z])(yr|rep|sim|simulation|iteration)(?![a-z])")
_NOT_SAMPLING = re.compile(r"(?<![a-z])(day.?of|age|old|first|second|birth|born|hatch|fledg|cohort|recruit|ring|band)")
_YEAR = re.compile(r"(19[5-9]|20[0-9])\d(\.0|[-/]\d\d|[-/]\d{4})?")
_DATE = re.compile(r"(\d\d?[-/. ]\w{1,9}[-/. ]\d\d(\d\d)?|(19|20)\d\d[-/.]?[01]\d[-/.]?[0-3]\d)([ T_].*)?")
_PRESENCE = Column("present", ("presence", "count", "freq", "n", "value", "sung", "sings", "heard", "detected", "used"))
# With what `songabc classify` writes beside each type.
_DESCRIPTIONS = Column("unit", ("own label", "file", "start_s", "date", "time", REMARKS.name, *REMARKS.synonyms))


def check_one_sample(layout: Layout, population: list[int], populations: list[str]) -> None:
    """Years, replicates or species would be pooled, as if all those birds had lived together."""
    table = layout.table
    for at, name in layout.spare.items():
        values: dict[str, set[str]] = {}
        for home, cell in set(zip(populations, table.cells(at), strict=True)):
            if cell.strip().lower() not in MISSING and not _NOT_SAMPLING.search(name.lower()):
                values.setdefault(home, set()).add(cell.strip())
        for home, cells in sorted(values.items()):
            is_sampling = _SAMPLING.search(name.lower()) or all(map(_YEAR.fullmatch, cells))
            if len(cells) > 1 and (is_sampling or _spans_seasons(name, cells)):
                split = ("each is a population of its own", "population", [table.header[i] for i in (*population, at)])
                raise layout.refusal(
                    None,
                    f"{name!r} runs from {min(cells)} to {max(cells)} in {home!r}, so several years or samples would "
                    "be pooled. Keep the rows of one, or give each a population",
                    *[split] * bool(is_sampling),
                    ("they are one sample", "ignore", name),
                )


def _spans_seasons(name: str, cells: set[str]) -> bool:
    if "date" not in name.lower() and 2 * sum(bool(_DATE.fullmatch(cell)) for cell in cells) <= len(cells):
        return False
    import pandas as pd  # slow to import

    # A spreadsheet counts days from 1900.
    texts = [str(pd.Timestamp(int(c) - 25569, unit="D")) if re.fullmatch(r"[2-6]\d{4}", c) else c for c in cells]
    readings = (
        pd.to_datetime(texts, format="mixed", dayfirst=first, errors="coerce", utc=True) for first in (False, True)
    )
    return all(d.max().year > d.min().year and (d.max() - d.min()).days > SEASON_DAYS for d in readings)


def check_no_absences(layout: Layout, birds: Sequence[Hashable]) -> None:
    """A column of marks that differ within a bird describes the row, and may say that the type was not sung."""
    table = layout.table
    for at, name in layout.spare.items():
        is_described = any(column.names(name) for column in (_DESCRIPTIONS, TYPE, *AXES))
        if is_described or not (_PRESENCE.names(name) or holds_counts(table, at)):
            continue
        counts, cells = times_sung(table, at), table.cells(at)
        absent = counts == 0
        if (counts[~absent] != 1).any() and absent.mean() < 0.5:  # a few gaps among counts are only gaps
            absent &= [cell.strip().lower() not in MISSING for cell in cells]
        varies = len(set(zip(birds, absent.tolist(), strict=True))) > len(set(birds))
        numbers_rows = len(set(cells)) == len(cells) > 2
        if absent.any() and (_PRESENCE.names(name) or (varies and not numbers_rows)):
            index = int(absent.argmax())
            raise layout.refusal(
                index,
                f"{name} is {cells[index]!r}, but each row counts as a type that the bird sings",
                ("that column says whether it does", "present", name),
                ("it means something else", "ignore", name),
            )


def check_not_a_category(layout: Layout, role: Column, at: int, birds: Sequence[Hashable]) -> None:
    """A column called `male` or `type` may sort the rows into a few classes, while another names the bird or type."""
    if role.name in layout.told:
        return
    table, name, labels = layout.table, layout.table.header[at], layout.table.cells(at)
    kinds = {label.strip().lower() for label in set(labels)}
    is_flag = kinds <= {*MARKS, "0", "1", "m", "male", "female"} and len(labels) > 10
    is_category = is_flag or (len(kinds) <= 8 and all(re.fullmatch(r"\D{3,}", kind) for kind in kinds))
    rival = None
    for other, title in layout.spare.items():
        values = table.cells(other)
        count, is_synonym = len(set(values)), role.names(title)
        if count <= len(set(labels)) or any(column.names(title) for column in (_DESCRIPTIONS, *AXES)):
            continue
        is_nested = len(set(zip(values, labels, strict=True))) == count
        if role is INDIVIDUAL:
            is_coarse = is_category or len(kinds) <= 3
            likely = name_key(name) != role.name and (
                (is_synonym and count < len(values)) or (is_coarse and (is_synonym or (is_nested and count > 9)))
            )
        else:
            is_shared = len(set(zip(values, birds, strict=True))) > 1.2 * count
            likely = (is_shared and (is_category or (name_key(title) != "song" and (is_synonym or is_nested)))) or (
                is_category and is_synonym
            )
        if likely and (is_synonym or not rival):
            rival = title
    if rival or is_flag:
        raise layout.refusal(
            None,
            f"{name!r} has only {len(kinds)} values, so it may be a category and not the {role.name}",
            (f"{repr(rival) if rival else 'another column'} is the {role.name}", role.name, rival or "NAME"),
            (f"{name!r} is", role.name, name),
        )


def check_not_wide(layout: Layout, at: int, birds: Sequence[Hashable]) -> None:
    if "type" in layout.told or len(set(birds)) < len(birds):
        return
    marked = [name for other, name in layout.spare.items() if holds_counts(layout.table, other)]
    for first, second, third in zip(marked, marked[1:], marked[2:], strict=False):
        if name_pattern(first) == name_pattern(second) == name_pattern(third):
            name = layout.table.header[at]
            doubt = f"the types may be under {name!r}, or have a column each from {first!r} on"
            raise layout.refusal(None, doubt, ("the former", "type", name), ("the latter", "first_type", first))


def check_common_to_birds(layout: Layout, at: int, cells: list[str], birds: Sequence[Hashable]) -> None:
    """Names of recordings, or numbers that start again in each bird, say nothing of what birds share."""
    if "type" in layout.told or layout.separator is not None or len(set(birds)) < 10:
        return
    name, pairs = layout.table.header[at], set(zip(birds, cells, strict=True))
    sizes = Counter(bird for bird, _ in pairs)
    ranks = {cell: int(cell) if cell.isdecimal() else ord(cell.upper()[0]) - 64 for cell in set(cells) if len(cell) < 3}
    restarts = len(set(sizes.values())) > 2 and all(0 <= ranks.get(cell, -1) <= sizes[bird] for bird, cell in pairs)
    if (restarts and len(set(ranks.values())) == len(ranks)) or len(set(cells)) == len(pairs) >= 30:
        doubt = (
            f"{name!r} {'starts again in each bird' if restarts else 'is never shared'}, so it may only number songs"
        )
        raise layout.refusal(None, doubt, ("another column is the type", "type", "NAME"), ("this is", "type", name))


def check_labels(layout: Layout, at: int, cells: list[str], parts: Parts | None = None) -> None:
    if at in layout.told.get("verbatim", ()):
        return
    name, seen = layout.table.header[at], dict[str, str]()
    for cell in dict.fromkeys(cells):
        for text in parts[cell] if parts else (cell,):
            key = name_key(text) if parts and layout.separator else folded(text)  # a split may leave brackets
            if _PLACEHOLDER.fullmatch(_SPACING.sub("", key)):
                doubt = "looks like a placeholder or a total. Name each one, or delete such rows"
            elif (other := seen.setdefault(key, text)) != text:
                doubt = f"is nearly the same as {other!r}. Spell them alike if they are one"
            else:
                continue
            as_written = ("each spelling is a name of its own", "verbatim", name)
            raise layout.refusal(cells.index(cell), f"{text!r} under {name!r} {doubt}", as_written)


def check_one_type_a_cell(layout: Layout, at: int, cells: list[str], parts: Parts, birds: Sequence[Hashable]) -> None:
    if at in layout.told.get("verbatim", ()):
        return
    name, known = layout.table.header[at], {text: cell for cell, texts in parts.items() for text in texts}
    one_each = layout.separator is None and len(set(zip(birds, cells, strict=True))) < 1.2 * len(set(birds)) > 3
    places: dict[str, int] = {}
    for text, cell in known.items():
        pieces = re.findall(r"[^\W_]+" if one_each else r"[^\s,;|/+&]+", text.replace(" and ", " "))
        if one_each and text.isalpha() and text.isupper() and len(set(text)) == len(text) > 2:
            pieces = list(text)
        # The pieces of a name such as `buzz 3` keep their places, and are not types themselves.
        moved = one_each and any([places.setdefault(piece, place) != place for place, piece in enumerate(pieces)])
        joined = any(piece in known for piece in pieces) and len(set(map(name_pattern, pieces))) == 1
        if len(pieces) > 1 and (moved or joined):
            gap = text.partition(pieces[0])[2].partition(pieces[1])[0]
            doubt = f"{text!r} under {name!r} may be several types in one cell, or one type's name"
            several = ("it is several", "separator", gap.strip() if len(gap.strip()) == 1 else gap)
            raise layout.refusal(cells.index(cell), doubt, several, ("it is one", "verbatim", name))
    if one_each and name_key(name).endswith(("types", "songs", "syllables")):
        doubt = f"{name!r} has one cell for each bird, so it may list or count its types. Give each type a row"
        raise layout.refusal(None, doubt, ("each cell is one type", "verbatim", name))


def check_repertoires(layout: Layout, at: int, populations: Mapping[str, Mapping[str, Collection[str]]]) -> None:
    """`at` is the column of the birds."""
    name, complete = layout.table.header[at], []
    for birds in populations.values():
        sizes = sorted((len(types), bird) for bird, types in birds.items())
        complete.append(sizes[0][0] == len(set().union(*birds.values())))
        if len(birds) < 5 or at in layout.told.get("verbatim", ()):
            continue
        (second, _), (most, bird) = sizes[-2:]
        unnumbered = [other for other in birds if not re.search("[1-9]", other)]
        if most > (second if bird in unnumbered and len(unnumbered) <= len(birds) / 5 else 2 * second + 3):
            doubt = (
                f"{bird!r} under {name!r} has {most} types and no other bird over {second}, so it may be a total or "
                "several unnamed birds. Name each one, or delete such rows"
            )
            raise layout.refusal(layout.table.labels(at).index(bird), doubt, ("it is one bird", "verbatim", name))
    if all(complete) and any(len(b) > 1 and sum(map(len, b.values())) > 3 for b in populations.values()):
        doubt = "every bird sings every type of its population, so the table may list the unsung types too"
        raise layout.refusal(None, doubt, ("a column says which are sung", "present", "NAME"))
