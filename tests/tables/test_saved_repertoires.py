"""Every ordinary way of saving the example gives the clean result, and an ambiguous file names its row."""

import csv
import io
import re
from collections import Counter

import pytest
from table_files import HEADER, ROWS, as_text, as_workbook, saved, sharing, sharing_in

from songabc.errors import SongabcError
from songabc.models.culture.tables import repertoires
from songabc.models.culture.tables.repertoires import read_repertoires
from songabc.tables import grids, table
from songabc.tables.writing import write_csv

TABLE = [HEADER, *ROWS]
NUMBERED = [[number, *row] for number, row in enumerate(ROWS, 1)]
TITLE = [['"Song" type by individual and population; 2020, 2021'], ["Population", "North"], []]
TOP = "population,individual,type\n"


def wide(yes, no, extra=()):
    types, birds = sorted({row[2] for row in ROWS}), {}
    for population, bird, song_type in ROWS:
        birds.setdefault((population, bird), set()).add(song_type)
    rows = [[*bird, *(yes if t in sung else no for t in types), *dict(extra).values()] for bird, sung in birds.items()]
    return [["site", "bird", *types, *dict(extra)], *rows]


SAVED = {
    "crlf": lambda: as_text(TABLE),
    "cr": lambda: as_text(TABLE, lineterminator="\r"),
    "tabs": lambda: as_text(TABLE, delimiter="\t"),
    "decimal commas": lambda: as_text([[*HEADER, "x", "y"], *([*r, "1,5", "2,5"] for r in ROWS)], delimiter=";"),
    "sep line": lambda: "sep=;\n" + as_text(TABLE, delimiter=";"),
    "byte-order mark": lambda: as_text(TABLE, quoting=csv.QUOTE_ALL).encode("utf-8-sig"),
    "utf-16": lambda: as_text(TABLE, delimiter="\t").encode("utf-16"),
    "padding": lambda: as_text([[" POPULATION ", "Individual\u00a0", "type "], *ROWS]).replace(",", " , "),
    "reversed": lambda: as_text(row[::-1] for row in TABLE),
    "synonyms": lambda: as_text([["Site", "Male", "Song.Type"], *ROWS]),
    "name beats synonym": lambda: as_text([[*HEADER, "site", "ID"], *([*row, "a", "b"] for row in ROWS)]),
    "write.csv": lambda: as_text([["", *HEADER], *NUMBERED]),
    "write.table": lambda: as_text([HEADER, *NUMBERED], delimiter=" ", quoting=csv.QUOTE_ALL),
    "title": lambda: '"Song" types, by bird\n\n' + as_text(TABLE),
    "empty rows": lambda: as_text([[], HEADER, [" "], *ROWS[:9], ["", "", ""], *ROWS[9:], []]),
    "ragged notes": lambda: as_text([[*HEADER, "notes"], [*ROWS[0], "wind, rain,\nfar, faint"], *ROWS[1:]]),
    "trailing separators": lambda: as_text([HEADER, *([*row, ""] for row in ROWS)]),
    "joined files": lambda: as_text(TABLE[:99]).encode("utf-8-sig") + as_text(TABLE).encode("utf-8-sig"),
    "the authors'": lambda: as_text([["Population", "Who", "What"], *([p, b, t[1:]] for p, b, t in ROWS)]),
    "workbook": lambda: as_workbook([["About"]], [*TITLE, *([None, *row] for row in TABLE)], TABLE[:5], hidden=[3]),
    "wide": lambda: as_text(wide(1, 0, {"x": 12, "y": 30, "mass": 17.5, "observer": "AB", "Total": 3})),
    "wide crosses": lambda: as_text([*TITLE, *wide("x", "")], delimiter=";"),
    "wide counts": lambda: as_text(wide(12, "NA")),
    "wide workbook": lambda: as_workbook(wide(True, None)),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_way_of_saving_gives_the_clean_result(tmp_path, way):
    assert sharing_in(saved(tmp_path, SAVED[way]())) == sharing(ROWS)


def test_the_comparison_sees_one_changed_cell(tmp_path):
    assert sharing_in(saved(tmp_path, as_text([*TABLE[:-1], [*ROWS[-1][:2], "new"]]))) != sharing(ROWS)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
@pytest.mark.parametrize("name", ["Müritz", "Tromsø", "Peñalara / “Sur”"])
def test_one_accent_in_a_long_table(tmp_path, caplog, name, encoding):
    path = saved(tmp_path, as_text([*TABLE, [name, "a", "b"]]).encode(encoding))
    assert list(read_repertoires(path)) == ["North", "South", name]
    assert ("Windows text" in caplog.text) == (encoding == "cp1252")


def test_labels_stay_text(tmp_path):
    rows = [["NA", "♂1", song_type] for song_type in ("TRUE", "007", "7", "7.0", "é", "e\u0301", " 7")]
    sample = read_repertoires(saved(tmp_path, as_text([HEADER, *rows])))["NA"]
    assert (sample.individuals, sample.type_count) == (("♂1",), 5)
    book = as_workbook([HEADER, [2020, 1, 7], ["2020", "1", "7"], [2020, 1, "007"]])
    assert read_repertoires(saved(tmp_path, book))["2020"].repertoires.tolist() == [[0, 1]]


def test_formulas_are_written_as_text_and_read_back(tmp_path):
    names = ["=1+1", "@a", "-a", "+A1", "'=1+1", "-1.2.3", "-1.5", "'t Veld"]
    text = io.StringIO()
    write_csv(text, HEADER, ([name, "a", -2.5] for name in names))
    written = [row[0] for row in csv.reader(text.getvalue().splitlines()[1:])]
    assert written == [*(f"'{name}" for name in names[:6]), *names[6:]]
    assert list(read_repertoires(saved(tmp_path, text.getvalue()))) == names


REFUSED = [
    ("", "is empty"),
    (TOP, "row 1: .* no data follow"),
    (TOP + "\nA,a,1\nA,,2", "row 4: the individual is empty"),
    (TOP + "A,a", "row 2: the type is empty"),
    (TOP + "A,a,#N/A", "row 2: the type is the spreadsheet error"),
    (TOP + "A,a,1\nWood, north,a,2", "row 3 has 4 cells"),
    (TOP + 'A,a,1\nA,"b,2\nA,c,3', "row 3: a quotation mark"),
    (TOP + 'A,a,1\n",b,2\n",c,3', "row 3: a quotation mark"),
    ('site,bird,type,notes\nA,a,1,"\nA,b,2,"\n', "row 2: a quotation mark"),
    (TOP + "North,a,1\nnorth,b,1", "row 3: 'north' under 'population' is nearly the same as 'North'"),
    (TOP.encode("utf-16-le"), "line 1 has a NUL"),
    (b"\x81\x8d\xff", "known encoding"),
    ("A,a,1\nA,b,2", "row 1: there is no column named 'population'"),
    ("site,region,bird,type\nA,B,a,1", "row 1: the columns 'site' and 'region' could each be the population"),
    ("site,bird,type,Type\nA,a,1,2", "row 1: the columns 'type' and 'Type'"),
    ("population,bird,motif\nA,a,b", "row 1: there is no column named 'type'"),
    ("site,bird,type,present\nA,a,1,1\nA,a,2,0", "row 3: present is '0'"),
    ("site,bird,s1,s2\nA,a,1,0\nA,b,?,1", r"row 3: '\?' under 's1' is neither"),
    ("site,bird,s1,s2\nA,a,1,0\nA,b,0,0", "row 3: this bird has no type"),
    ("site,bird,s1,s2\nA,a,1,0\nA,a,0,1", "row 3: the bird 'a' has a row already"),
    ("site,bird,s1,s1\nA,a,1,0", "row 1: the type 's1' has several columns"),
    ("site,bird,s1,s2,mass\nA,a,1,0,17\nA,b,0,1,18", "row 1: 'mass' may be a type"),
    ("site,bird,song1,song2\nA,a,4,9\nA,b,9,", "row 1: the numbers from 'song1' on may be"),
    (as_workbook(TABLE[:3], TABLE[:4]), "sheet 'Sheet1' and .* both look like the table"),
    (as_workbook([[], [], HEADER, ["A", "a", 1], [None, "b", 1]]), "sheet 'Sheet1', row 5: the population is empty"),
    (as_workbook([HEADER, ["A", "a", "#REF!"]]), "row 2: the type is the spreadsheet error #REF!"),
    (as_workbook(TABLE[:3])[:999], "as a workbook"),
]


@pytest.mark.parametrize(("content", "message"), REFUSED, ids=[message for _, message in REFUSED])
def test_a_refusal_names_file_row_and_cause(tmp_path, content, message):
    path = saved(tmp_path, content)
    with pytest.raises(SongabcError, match=f"{re.escape(str(path))}.*{message}"):
        read_repertoires(path)


@pytest.mark.parametrize(
    ("module", "limit", "way"),
    [
        (grids, "MAX_TEXT_BYTES", "tabs"),
        (grids, "MAX_WORKBOOK_BYTES", "workbook"),
        (grids, "MAX_SHEET_CELLS", "workbook"),
        (grids, "MAX_COLUMNS", "tabs"),
        (table, "MAX_PADDING", "ragged notes"),
        (repertoires, "MAX_POPULATIONS", "tabs"),
        (repertoires, "MAX_PADDED_CELLS", "tabs"),
    ],
)
def test_limits(tmp_path, monkeypatch, module, limit, way):
    monkeypatch.setattr(module, limit, 1)
    with pytest.raises(SongabcError, match="the limit"):
        read_repertoires(saved(tmp_path, SAVED[way]()))


def test_birds_keep_their_order_and_a_repeated_row_counts_once(tmp_path):
    samples = read_repertoires(saved(tmp_path, as_text([*TABLE, *ROWS])))
    read = [
        ((name, bird), size) for name, s in samples.items() for bird, size in zip(s.individuals, s.sizes, strict=True)
    ]
    assert read == list(Counter((population, bird) for population, bird, _ in ROWS).items())
