"""A table that could mean two things is refused, and the advice in the refusal gives the clean result."""

import re
import shlex

import pytest
import yaml
from table_files import HEADER, ROWS, as_text, saved, sharing, sharing_in

from songabc.cli import main
from songabc.cli.columns import parse_columns
from songabc.errors import SongabcError
from songabc.models.culture.tables.repertoires import read_repertoires
from songabc.models.development.pitches import read_pitches

NORTH = [row for row in ROWS if row[0] == "North" and row[1] <= "N030"]
SUNG = {bird: [t for _, other, t in NORTH if other == bird] for _, bird, _ in NORTH}
BIRDS, TYPES = list(SUNG), sorted({row[2] for row in NORTH})


def plus(name, value, header=HEADER):
    """With one more column, whose cells are `value(row number, bird number, type number)`."""
    cells = (value(at, BIRDS.index(bird), TYPES.index(song)) for at, (_, bird, song) in enumerate(NORTH))
    return [[*header, name], *([*row, cell] for row, cell in zip(NORTH, cells, strict=True))]


def melted(name, yes, no, every=1):
    pairs = [(b, t) for b in BIRDS for at, t in enumerate(TYPES) if t in SUNG[b] or at % every == 0]
    return [[*HEADER, name], *(["North", b, t, yes if t in SUNG[b] else no] for b, t in pairs)]


def wide(name=None, value=None, types=TYPES):
    rows = [["North", b, *(int(t in SUNG[b]) for t in TYPES)] for b in BIRDS]
    table = [["population", "individual", *types], *rows]
    extra = [[name], *([value(at)] for at in range(len(rows)))] if name else [[]] * len(table)
    return [[*row[:2], *cell, *row[2:]] for row, cell in zip(table, extra, strict=True)]


def renamed(column, names):
    return [
        HEADER,
        *([names.get(cell, cell) if at == column else cell for at, cell in enumerate(row)] for row in NORTH),
    ]


def in_one_cell(separator, name="type"):
    return [[*HEADER[:2], name], *(["North", bird, separator.join(types)] for bird, types in SUNG.items())]


def with_total(name, population="North"):
    table = wide()
    return [*table, [population, name, *map(sum, list(zip(*table[1:], strict=True))[2:])]]


RINGED, SYLLABLES = ["population", "ring", "type"], ["population", "individual", "syllable"]
LETTERS = [*"ABCDEFGHIJKLMNOPQRSTUVWXYZ", "AA"]
WORDS = [f"{letter.lower()}buzz" for letter in LETTERS]

# Each with the key, in its refusal, that gives the clean result.
SETTLED = {
    "melted, blank": (melted("value", 1.0, ""), "present"),
    "melted, sung": (melted("sung", 1, 0), "present"),
    "partly melted, y and n": (melted("used", "y", "n", every=5), "present"),
    "partly melted, counts": (melted("renditions", 12, 0, every=9), "present"),
    "partly melted, crosses": (melted("gehört", "x", "", every=9), "present"),
    "partly melted, words": (melted("status", "heard", "not heard", every=9), "present"),
    "proportions": (melted("share", 0.25, 0), "present"),
    "a flag of another kind": (plus("clear", lambda row, *_: row % 2), "ignore"),
    "male is a flag": (plus("male", lambda _, bird, __: bird % 2, RINGED), "individual"),
    "bird is an age": (plus("bird", lambda _, bird, __: ("adult", "yearling")[bird % 2], RINGED), "individual"),
    "male counts in a territory": (plus("male", lambda _, bird, __: bird % 6 + 1, RINGED), "individual"),
    "male and any name": (plus("male", lambda _, bird, __: "yn"[bird % 2], ["pop", "tag", "type"]), "individual"),
    "type is a category": (plus("type", lambda row, *_: ("buzz", "trill")[row % 2], SYLLABLES), "type"),
    "type is a family": (plus("song type", lambda *at: at[2] % 12, ["pop", "bird", "motif"]), "type"),
    "type is a class": (plus("type", lambda row, *_: 1 + row % 2, ["pop", "bird", "element"]), "type"),
    "individual is an age": (plus("individual", lambda _, bird, __: ("ad", "juv")[bird % 2], RINGED), "individual"),
    "type is a sex": (plus("type", lambda _, bird, __: "MF"[bird % 2], ["pop", "bird", "song"]), "type"),
    **{
        f"joined by {mark!r}": (in_one_cell(mark), "separator")
        for mark in (" ", "; ", ",", "|", "/", "+", "-", "_", " and ")
    },
    "letters run together": (
        [HEADER, *(["North", b, "".join(chr(0x410 + TYPES.index(t)) for t in SUNG[b])] for b in BIRDS)],
        "separator",
    ),
    "years, pooled on purpose": (plus("year", lambda row, *_: 2020 + row % 2), "ignore"),
    "wide, ringed": (wide("ringed", lambda bird: bird % 2), "ignore"),
    "wide, a flag in words": (wide("is_adult", lambda bird: ("yes", "no")[bird % 2]), "ignore"),
    "wide, seen in a year": (wide("y2020", lambda bird: bird % 2), "ignore"),
    "wide, All": (wide("All", lambda bird: len(SUNG[BIRDS[bird]])), "ignore"),
    "wide, letters and a flag": (wide("banded", lambda bird: bird % 2, LETTERS), "ignore"),
    "wide, types in words": (wide(types=WORDS), "first_type"),
    "wide, type is a category": (wide("type", lambda bird: ("floater", "resident")[bird % 2]), "first_type"),
    "types A and a": (renamed(2, {TYPES[0]: "A", TYPES[1]: "a"}), "verbatim"),
    "a type called NA": (renamed(2, {TYPES[0]: "NA"}), "verbatim"),
    "two sites": (plus("region", lambda *_: "Uplands", ["site", "bird", "type"]), "population"),
}


@pytest.mark.parametrize("case", SETTLED)
def test_the_advice_gives_the_clean_result(tmp_path, case):
    rows, key = SETTLED[case]
    path = saved(tmp_path, as_text(rows))
    with pytest.raises(SongabcError) as refusal:
        read_repertoires(path)
    in_study, option = re.search(
        rf"`columns: (\{{{key}:.*?)` in a study, or `--columns (.*)`", str(refusal.value)
    ).groups()
    assert sharing_in(path, yaml.safe_load(in_study)) == sharing(NORTH)
    assert sharing_in(path, parse_columns(shlex.split(option))) == sharing(NORTH)


REFUSED = [
    (melted("gesungen", "ja", "nein"), "every bird sings every type"),
    ([row[:3] for row in melted("", 1, 0)], "every bird sings every type"),
    ([*melted("present", 1, 0), ["North", "N001", "s1", "?"]], "present is '0'"),
    *(
        (renamed(1, {"N002": name}), "placeholder")
        for name in ("NA", "n.a.", "N/A", "?", "-", "unknown", "Unringed male", "not banded", "no ID", "UNB", "-999")
    ),
    (renamed(1, dict.fromkeys(BIRDS[:4], "ohne Ring")), "'ohne Ring' .* several unnamed birds"),
    (renamed(1, dict.fromkeys(BIRDS[:4], "0")), "'0' .* several unnamed birds"),
    (renamed(1, {"N001": "U", "N004": "U"}), "'U' .* has no number"),
    (renamed(2, {TYPES[0]: "unclassified"}), "placeholder"),
    *((with_total(name), "a total") for name in ("TOTAL", "Sum", "All", "Total (North)", "Gesamt", "n = 30")),
    (with_total("birds", "All"), "'All' under 'population' looks like a placeholder or a total"),
    ([HEADER, ["North", "n001", "s1"], *NORTH], "'N001' under 'individual' is nearly the same as 'n001'"),
    ([HEADER, *NORTH, ["North", "N001", "s68; s35"]], "several types in one cell"),
    ([["pop", "bird", "types"], *(["North", b, len(types)] for b, types in SUNG.items())], "list or count"),
    ([["Population", "Bird", "Size"], *(["North", b, len(types)] for b, types in SUNG.items())], "named 'type'"),
    ([HEADER, *([p, b, SUNG[b].index(t) + 1] for p, b, t in NORTH)], "starts again in each bird"),
    ([["site", "bird", "song"], *([p, b, f"take{at}"] for at, (p, b, _) in enumerate(NORTH))], "never shared"),
    (wide(types=["A", "a", *LETTERS[2:]]), "'A' may be a type of its own"),
    (plus("breeding_year", lambda _, bird, __: 2020 + bird % 2), "'breeding_year' runs from 2020 to 2021"),
    (plus("Jahr", lambda row, *_: 2020 + row % 2), "'Jahr' runs from"),
    (plus("period", lambda row, *_: f"spring 202{row % 2}"), "'period' runs from"),
    (plus("type2", lambda *at: TYPES[at[2] - 1]), "'type2' may hold further types"),
    (plus("heard", lambda row, *_: "?" if row == 5 else "y"), r"heard is '\?'"),
    (plus("season", lambda row, *_: 1 + row % 2), "'season' runs from"),
    (plus("replicate", lambda row, *_: 1 + row % 2), "'replicate' runs from"),
    (plus("recorded", lambda row, *_: f"202{row % 2}-05-0{1 + row % 9}"), "'recorded' runs from"),
    (plus("when", lambda row, *_: f"{1 + row % 20}/5/2{row % 2}"), "'when' runs from"),
    (plus("date", lambda row, *_: 43950 + row % 2 * 365), "'date' runs from"),
    (wide("year", lambda bird: 2020 + bird % 2), "'year' runs from"),
]


@pytest.mark.parametrize(("rows", "cause"), REFUSED, ids=[cause for _, cause in REFUSED])
def test_what_no_field_table_looks_like_is_refused(tmp_path, rows, cause):
    with pytest.raises(SongabcError, match=cause):
        read_repertoires(saved(tmp_path, as_text(rows)))


HARMLESS = {
    "notes": plus("notes", lambda row, *_: "" if row % 7 else "no"),
    "dates of one spring": plus("date", lambda row, *_: f"{1 + row % 28}/0{4 + row % 3}/2021"),
    "dates of a southern summer": plus("date", lambda row, *_: ("2020-11-03", "2021-01-20")[row % 2]),
    "months": plus("month", lambda row, *_: f"2021-0{4 + row % 2}"),
    "coordinates": plus("northing", lambda _, bird, __: 2000.25 + bird),
    "no counts yet": plus("count", lambda *_: ""),
    "one year": plus("year", lambda *_: 2021),
    "year of hatching": plus("hatch_year", lambda _, bird, __: 2015 + bird % 4),
    "day of year": plus("day_of_year", lambda row, *_: 100 + row % 30),
    "recordist": plus("recordist", lambda _, bird, __: ("AB", "CD")[bird % 2]),
    "counts": plus("count", lambda row, *_: 1 + row % 9),
    "scores with gaps": plus("quality", lambda row, *_: row % 5 or ""),
    "a bird's flag": plus("male", lambda _, bird, __: bird % 2),
    "row numbers": plus("id", lambda row, *_: row, ["site", "bird", "type"]),
    "recordings": plus("recording", lambda row, bird, _: f"{bird}_{row % 2}.wav", ["site", "bird", "type"]),
    "a category beside the type": plus("category", lambda *at: ("buzz", "trill")[at[2] % 2]),
    "names with spaces": renamed(2, {name: f"buzz {name}" for name in TYPES}),
    "wide, letters": wide("sex", lambda bird: bird % 2, LETTERS),
    "wide, recordist": wide("recordist", lambda _: "AB", [f"song_{letter}" for letter in LETTERS]),
}


@pytest.mark.parametrize("case", HARMLESS)
def test_a_harmless_column_changes_nothing(tmp_path, case):
    assert sharing_in(saved(tmp_path, as_text(HARMLESS[case]))) == sharing(NORTH)


@pytest.mark.parametrize("cells", [("s1, s2; s3", "s2"), ("['s1', 's2']", "['s2', 's1']")])
def test_a_separator_that_leaves_something_over(tmp_path, cells):
    path = saved(tmp_path, as_text([HEADER, *(["A", at, cell] for at, cell in enumerate(cells))]))
    with pytest.raises(SongabcError, match=r"several types|nearly the same"):
        read_repertoires(path, columns={"separator": ","})


@pytest.mark.parametrize("row", ["b1,a,2,500", "B1,A,2,500"])
def test_pitches_under_names_that_differ_in_case(tmp_path, row):
    with pytest.raises(SongabcError, match="nearly the same"):
        read_pitches(saved(tmp_path, f"bird,syllable,rendition,pitch_hz\nb1,A,1,500\n{row}"))


def test_each_replicate_can_be_a_population(tmp_path):
    path = saved(tmp_path, as_text([["replicate", *HEADER], *([n, *row] for n in (1, 2) for row in NORTH)]))
    clean = sharing(NORTH)["North"]
    assert sharing_in(path, {"population": ["population", "replicate"]}) == {"North 1": clean, "North 2": clean}


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"indvidual": "ring"}, "Did you mean 'individual'"),
        ({"ignore": "nest"}, "no column named 'nest'"),
        ({"type": ["type", "sung"]}, "takes one name"),
        ({"present": "sung", "ignore": "sung"}, "two meanings"),
        ({"present": "sung"}, r"'\?' under 'sung' is neither"),
    ],
)
def test_mistaken_columns(tmp_path, columns, message):
    with pytest.raises(SongabcError, match=message):
        read_repertoires(saved(tmp_path, as_text(melted("sung", 1, "?"))), columns=columns)


@pytest.mark.parametrize(
    "command",
    [["stats"], ["geography", "--permutations", "9"], ["simulate", "conformity", "--set", "years=2", "--like"]],
)
def test_a_command_takes_columns_and_says_what_it_read(tmp_path, capsys, command):
    _, *rows = melted("heard", 1, 0)
    table = [["site", "tag", "motif", "heard", "x", "y"], *([*row, BIRDS.index(row[1]), 5] for row in rows)]
    main([*command, str(saved(tmp_path, as_text(table))), "--columns", "individual=tag,type=motif,present=heard"])
    assert "Read North: 30 birds, 27 types, repertoires of 1 to 5 (mean 2.8)." in capsys.readouterr().err


@pytest.mark.parametrize("names", [("1", "001"), ("N1", "N001")])
def test_birds_that_differ_in_leading_zeros(tmp_path, names):
    first, second = names
    path = saved(tmp_path, as_text([HEADER, ["A", first, "s1"], ["A", second, "s2"]]))
    with pytest.raises(SongabcError, match=f"row 3: '{second}' .* nearly the same as '{first}'"):
        read_repertoires(path)
    assert read_repertoires(path, columns={"verbatim": "individual"})["A"].individuals == names
    assert len(read_repertoires(saved(tmp_path, as_text([HEADER, ["A", first, "s1"], ["B", second, "s2"]])))) == 2
