"""Refusals of labels that may not name one bird or one type, and of repertoires that no field table has."""

import re
from collections.abc import Callable, Collection, Sequence
from itertools import chain

from songabc.errors import SongabcError
from songabc.models.culture.tables.layout import Layout, Reading
from songabc.tables.labels import folded, look_alikes, name_key, name_pattern

Birds = dict[str, dict[str, None]]  # each bird's types, as an ordered set

_PLACEHOLDER = re.compile(
    r"|.*\?|-9+|na|nan|nd|null|none|nil|missing|other|unk|unid|unb?r?|ub|xx+"
    r"|(un|no[nt]?)(known|ring|band|mark|tag|id|identif|classif|assign|name|record|available)(g?ed|ied|d)?(bird|male)?"
    r"|(grand|sub)?total.*|.*totals?|sum|(over)?all(birds|males|types)?|mean|average"
)
_SPACING = re.compile(r"[\s._/()<>\[\]'\"\u2013\u2014]|-(?!9)")
_LEADING_ZEROS = re.compile(r"0(?<!\d0)0*(?=\d)")


def check_types(layout: Layout, at: int, sung: Sequence[Collection[str]]) -> None:
    """Each label under `at` must be one type, and mean the same in every bird."""
    name, types, total = layout.table.header[at], dict.fromkeys(chain(*sung)), sum(map(len, sung))
    if not layout.is_verbatim(at):
        _check_not_lists(layout, at, types, layout.separator is None and len(sung) > 2 and total < 1.2 * len(sung))
    _check_names(layout, at, types, name_key if layout.separator else _unspaced)  # a split may leave brackets
    if "type" in layout.told or layout.separator is not None or len(sung) < 10:
        return
    ranks = {t: int(t) if t.isdecimal() else ord(t.upper()) - 64 for t in types if re.fullmatch(r"\d\d?|[A-Za-z]", t)}
    restarts = len(set(map(len, sung))) > 2 and all(ranks.get(t, total + 1) <= len(own) for own in sung for t in own)
    if restarts or len(types) == total >= 30:
        doubt = f"{name!r} {'starts again in each bird' if restarts else 'is never shared'}, so it may number the songs"
        raise layout.refusal(None, doubt, ("another column is the type", "type", "NAME"), ("this one is", "type", name))


def check_populations(layout: Layout, populations: dict[str, Birds]) -> None:
    for at in layout.population:
        if len(homes := dict.fromkeys(layout.table.labels(at))) > 1:  # the only population may well be called `all`
            _check_names(layout, at, homes, _unspaced)
    for birds in populations.values():
        _check_names(layout, layout.individual, birds, lambda name: _LEADING_ZEROS.sub("", _unspaced(name)))
        if len(birds) >= 5 and not layout.is_verbatim(layout.individual):
            _check_single_birds(layout, birds)
    groups = [birds.values() for birds in populations.values()]
    is_full = all(min(map(len, group)) == len(set(chain(*group))) for group in groups)
    if is_full and any(len(group) > 1 and max(map(len, group)) > 1 for group in groups):
        doubt = "every bird sings every type of its population, so the table may list the unsung types too"
        raise layout.refusal(None, doubt, ("a column says which are sung", "present", "NAME"))


def _check_names(layout: Layout, at: int, names: Collection[str], key: Callable[[str], str]) -> None:
    if layout.is_verbatim(at):
        return
    for text in names:
        if _PLACEHOLDER.fullmatch(_SPACING.sub("", folded(text))):
            raise _refusal(layout, at, text, "looks like a placeholder or a total. Name each one, or delete such rows")
    if alike := look_alikes(names, key):
        raise _refusal(layout, at, alike[0], f"is nearly the same as {alike[1]!r}. Spell them alike if they are one")


def _check_not_lists(layout: Layout, at: int, types: Collection[str], one_each: bool) -> None:
    """Lists are likeliest where nearly every bird has one label."""
    name, places = layout.table.header[at], dict[str, int]()
    for text in types:
        pieces = re.findall(r"[^\W_]+" if one_each else r"[^\s,;|/+&]+", text.replace(" and ", " "))
        if one_each and text.isalpha() and text.isupper() and len(set(text)) == len(text) > 2:
            pieces = list(text)
        # The pieces of a name such as `buzz 3` keep their places, and are not types themselves.
        moved = one_each and any([places.setdefault(piece, place) != place for place, piece in enumerate(pieces)])
        joined = any(piece in types for piece in pieces) and len(set(map(name_pattern, pieces))) == 1
        if len(pieces) > 1 and (moved or joined):
            gap = text.partition(pieces[0])[2].partition(pieces[1])[0]
            several = ("it is several", "separator", gap.strip() if len(gap.strip()) == 1 else gap)
            raise _refusal(layout, at, text, "may be several types in one cell", several)
    if one_each and name_key(name).endswith(("types", "songs", "syllables")):
        raise _refusal(layout, at, min(types), "may list or count a bird's types. Give each type a row")


def _check_single_birds(layout: Layout, birds: Birds) -> None:
    """A total, or unnamed birds under one label, stand out by that label or by their many types."""
    second, most = sorted(map(len, birds.values()))[-2:]
    unnumbered = set(filter(set("123456789").isdisjoint, birds))
    for name, types in birds.items():
        is_odd = name in unnumbered and len(unnumbered) <= len(birds) / 5
        is_large = len(types) > (second if is_odd else 2 * second + 3)
        if is_large or (is_odd and len(name) < 4 and name.isalpha()):
            sign = f"has {most} types and no other bird over {second}" if is_large else "has no number, unlike the rest"
            doubt = f"{sign}, so it may be a total or several unnamed birds. Name or delete them"
            raise _refusal(layout, layout.individual, name, doubt)


def _unspaced(text: str) -> str:
    return folded(text).replace(" ", "")


def _refusal(layout: Layout, at: int, text: str, doubt: str, *readings: Reading) -> SongabcError:
    name, cells = layout.table.header[at], layout.table.labels(at)
    index = cells.index(text) if text in cells else [text in cell for cell in cells].index(True)
    as_written = ("each label is one name, as written", "verbatim", name)
    return layout.refusal(index, f"{text!r} under {name!r} {doubt}", *readings, as_written)
