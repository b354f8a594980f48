"""Refusals of labels that may not name one bird or one type, and of repertoires that no field table has."""

import re
from collections import Counter
from collections.abc import Collection, Hashable, Mapping, Sequence

from songabc.tables.labels import folded, name_key, name_pattern
from songabc.tables.layout import Layout

Parts = Mapping[str, list[str]]  # the types in each cell

_PLACEHOLDER = re.compile(
    r"|.*\?|-9+|na|nan|nd|null|none|nil|missing|other|unk|unid|unb?r?|ub|xx+"
    r"|(un|no[nt]?)(known|ring|band|mark|tag|id|identif|classif|assign|name|record|available)(g?ed|ied|d)?(bird|male)?"
    r"|(grand|sub)?total.*|.*totals?|sum|(over)?all(birds|males|types)?|mean|average"
)
_SPACING = re.compile(r"[\s._/()<>\u2013\u2014]|-(?!9)")


def check_common_to_birds(layout: Layout, at: int, cells: list[str], birds: Sequence[Hashable]) -> None:
    """Names of recordings, or numbers that start again in each bird, say nothing of what birds share."""
    name, kinds, count = layout.table.header[at], set(cells), len(set(birds))
    if "type" in layout.told or layout.separator is not None or count < 10:
        return
    doubt = ""
    if len(kinds) >= max(count, 30) and len(kinds) == len(set(zip(birds, cells, strict=True))):
        doubt = "is never shared"
    if all(re.fullmatch(r"\d\d?|[A-Za-z]", kind) for kind in kinds):
        pairs = {
            (bird, int(cell) if cell.isdecimal() else ord(cell.upper()) - 64)
            for bird, cell in zip(birds, cells, strict=True)
        }
        sizes = Counter(bird for bird, _ in pairs)
        if len(set(sizes.values())) > 2 and all(rank <= sizes[bird] for bird, rank in pairs):
            doubt = "starts again in each bird"
    if doubt:
        readings = ("another column is the type", "type", "NAME"), ("this one is", "type", name)
        raise layout.refusal(None, f"{name!r} {doubt}, so it may only number the songs", *readings)


def check_labels(layout: Layout, at: int, cells: list[str], parts: Parts | None = None) -> None:
    if at in layout.told.get("verbatim", ()):
        return
    name, seen = layout.table.header[at], dict[str, str]()
    for cell in dict.fromkeys(cells):
        for text in parts[cell] if parts else (cell,):
            # A split may leave brackets on a name.
            key = name_key(text) if parts and layout.separator else folded(text).replace(" ", "")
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
    count = len(set(birds))
    one_each = layout.separator is None and count > 2 and len(set(zip(birds, cells, strict=True))) < 1.2 * count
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
        odd = unnumbered if len(unnumbered) <= len(birds) / 5 else []
        signs = {other: "has no number, unlike the others" for other in odd if len(other) < 4 and other.isalpha()}
        if most > (second if bird in odd else 2 * second + 3):
            signs[bird] = f"has {most} types and no other bird over {second}"
        for bird, sign in signs.items():
            doubt = (
                f"{bird!r} under {name!r} {sign}, so it may be a total or several unnamed birds. Name or delete them"
            )
            raise layout.refusal(layout.table.labels(at).index(bird), doubt, ("it is one bird", "verbatim", name))
    if all(complete) and any(len(birds) > 1 and max(map(len, birds.values())) > 1 for birds in populations.values()):
        doubt = "every bird sings every type of its population, so the table may list the unsung types too"
        raise layout.refusal(None, doubt, ("a column says which are sung", "present", "NAME"))
