"""Random tables come back as they were written, and damaged ones give a result or a message, never a traceback."""

import csv
import os

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from table_files import HEADER, as_text, as_workbook, saved, sharing, sharing_in

from songabc.errors import SongabcError
from songabc.models.culture.tables.repertoires import read_repertoires
from songabc.tables.labels import SPREADSHEET_ERRORS, folded, label
from songabc.tables.observed import read_observed

fuzz = settings(max_examples=int(os.environ.get("FUZZ_EXAMPLES", 80)), derandomize=True, deadline=None, database=None)

letters = st.sampled_from(" ,;\"'=#.07") | st.characters(categories=["L", "N", "P", "S"])
labels = st.text(letters, min_size=1, max_size=6).filter(lambda t: label(t) == t and t not in SPREADSHEET_ERRORS)
dialects = st.fixed_dictionaries(
    {
        "delimiter": st.sampled_from(",;\t"),
        "lineterminator": st.sampled_from(["\n", "\r\n", "\r"]),
        "quoting": st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    }
)
titles = st.sampled_from([[], [["Songs; all, by bird"]], [["Exported", "today"], []]])
SOUND = [
    b"site,bird,type,x,y\nA,a,1,0.5,2\nA,b,2,,\nB,a,1,3,4\n",
    b"site;bird;s1;s2;lat;lon\r\nA;a;1;0;1,5;2\r\nA;b;0;x;3;4\r\n",
    b'"Population" "b" "c"\n"A" "a" 2\n',
    b"Title\n\n,mean,sd\n1,0.5,2\n",
    as_workbook([HEADER, ["A", "a", 1]]),
]
pieces = st.sampled_from([b"", b",", b";", b"\t", b'"', b"\n", b"\r", b" ", b"type", b"1e999", b"\xff\xfe"])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzz")


@fuzz
@given(
    st.data(),
    st.lists(labels, min_size=1, max_size=4, unique_by=folded),
    st.permutations(range(4)),
    titles,
    dialects,
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_repertoires_come_back(folder, data, pool, order, title, dialect, encoding):
    rows = data.draw(st.lists(st.tuples(*[st.sampled_from(pool)] * 4), min_size=1, max_size=8))
    table = [[row[at] for at in order] for row in [[*HEADER, "notes"], *rows]]
    path = saved(folder, as_text([*title, *table], **dialect).encode(encoding))
    assert sharing_in(path, {"verbatim": HEADER}) == sharing(row[:3] for row in rows)


@fuzz
@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1), st.sampled_from(".,"), titles, dialects)
def test_observed_values_come_back_or_are_called_ambiguous(folder, values, mark, title, dialect):
    rows = [[f"s{at}" for at in range(len(values))], [repr(value).replace(".", mark) for value in values]]
    try:
        assert read_observed(saved(folder, as_text([*title, *rows], **dialect)))[1].tolist() == values
    except SongabcError as error:
        assert "is ambiguous" in str(error)


@fuzz
@given(st.sampled_from(SOUND), st.lists(st.tuples(st.floats(0, 1), st.integers(0, 9), pieces | st.binary(max_size=3))))
def test_damage_gives_a_result_or_a_message(folder, content, edits):
    for place, removed, added in edits:
        at = int(place * len(content))
        content = content[:at] + added + content[at + removed :]
    path = saved(folder, content)
    for sound in (
        lambda: all(sample.sizes.all() for sample in read_repertoires(path, coordinates=True).values()),
        lambda: np.isfinite(read_observed(path)[1]).all(),
    ):
        try:
            assert sound()
        except SongabcError as error:
            assert str(path) in str(error)
