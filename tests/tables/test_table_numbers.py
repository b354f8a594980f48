"""Columns of numbers: in general, as coordinates, and as observed statistics."""

import numpy as np
import pytest
from support import ROOT
from table_files import as_workbook, saved

from songabc.errors import SongabcError
from songabc.models.culture.tables.repertoires import read_repertoires
from songabc.tables.observed import read_observed
from songabc.tables.table import Column, read_table

TIME, PITCH = Column("time"), Column("pitch_hz", ("frequency",))
PLACED = "population,individual,type,x,y\n"


@pytest.mark.parametrize(
    "content",
    [
        "Contours\n\ntime,Frequency,\n0.5,1.234,\n\n-2,NA,\n",
        "Contours\n\nTime;Pitch (Hz)\n0,5;1,234\n\n\u22122;\n",
        'Contours\n\ntime,pitch_hz\n"0,5","1,234"\n\n-2e0\n',
        as_workbook([["Contours"], [], ["time", "frequency"], [0.5, 1.234], [], [-2, "#N/A"]]),
    ],
    ids=range(4),
)
def test_numbers_by_name(tmp_path, content):
    table = read_table(saved(tmp_path, content), TIME, PITCH)
    np.testing.assert_array_equal(table.numbers(TIME, PITCH, missing=True), [[0.5, 1.234], [-2, np.nan]])
    assert table.row_numbers == [4, 6]
    with pytest.raises(SongabcError, match="row 6: the "):
        table.numbers(PITCH)


def test_coordinates(tmp_path):
    path = saved(tmp_path, "X;site;bird;type;x;y\n1;A;a;1;;\n2;A;a;2;1,5;2\n3;A;b;1;NA;NA\n4;B;a;1;3;4\n")
    samples = read_repertoires(path, coordinates=True)
    np.testing.assert_array_equal(samples["A"].coordinates.values, [[1.5, 2], [np.nan, np.nan]])
    assert (samples["B"].coordinates.values.tolist(), samples["B"].coordinates.degrees) == ([[3, 4]], False)


@pytest.mark.parametrize("content", [PLACED + "A,a,1,,", "site,bird,type\nA,a,1", "site,bird,x,y\nA,a,1,0\nA,b,0,1"])
def test_no_coordinates(tmp_path, content):
    assert read_repertoires(saved(tmp_path, content), coordinates=True)["A"].coordinates is None


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (PLACED + "A,a,1,5 m,2", "row 2: the x must be a plain number"),
        (PLACED + "A,a,1,5,", "row 2: give both x and y"),
        (PLACED + "A,a,1,5,2\nA,a,2,5,3", "row 3: this bird has other coordinates in row 2"),
        ("site,bird,type,lat,lon\nA,a,1,-120,40", "row 2: the latitude must be between"),
        ("site,bird,type,lat\nA,a,1,40", "no column named 'longitude'"),
    ],
)
def test_bad_coordinates_matter_only_on_request(tmp_path, content, message):
    path = saved(tmp_path, content)
    assert read_repertoires(path)["A"].coordinates is None
    with pytest.raises(SongabcError, match=message):
        read_repertoires(path, coordinates=True)


@pytest.mark.parametrize(
    ("name", "birds", "degrees"), [("great_tit_wytham", 453, False), ("chipping_sparrow", 818, True)]
)
def test_field_data(name, birds, degrees):
    path = ROOT.parent / "shared" / "data" / name / "repertoires.csv"
    if not path.exists():
        pytest.skip("needs the field data")
    places = [sample.coordinates for sample in read_repertoires(path, coordinates=True).values()]
    assert sum(len(place.values) for place in places) == birds
    assert {place.degrees for place in places} == {degrees}


@pytest.mark.parametrize(
    "content",
    [
        "mean,sd\n1.25,300",
        "mean;sd\r\n1,25;300\r\n;\r\n",
        "mean\tsd\n1,25\t3e2".encode("utf-16"),
        '"","mean","sd"\n"1",1.25,300',
        '"mean" "sd"\n"1" 1.25 300',
        "Unnamed: 0,mean,sd\n0,1.25,300",
        "Results, 2021\n\n mean , sd ,\n1.25, 300,",
        "# Exported, 2021\nmean,sd,Remarks\n1.25,300,checked; twice",
        "replicate,population,mean,sd\n1,all,1.25,300",
        as_workbook([["About"]], [["Results"], ["mean", "sd"], [1.25, 300]]),
    ],
    ids=range(10),
)
def test_observed_as_saved(tmp_path, content):
    names, values = read_observed(saved(tmp_path, content))
    assert (names, values.tolist()) == (("mean", "sd"), [1.25, 300])


@pytest.mark.parametrize("content", ["mean\n1.5", "mean\n1,5", "Title\n\nmean\n1.5", ",mean\n0,1.5"])
def test_one_observed_statistic(tmp_path, content):
    names, values = read_observed(saved(tmp_path, content))
    assert (names, values.tolist()) == (("mean",), [1.5])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("1.5,2", "only row 1"),
        ("a,b\n1,2\n3,4", "row 2 has values, and row 3 follows"),
        ("a,1.5\nb,2.5", "row 1 has values"),
        ("a,b\nm,s\n1,2", "row 1 or row 2 could be the header"),
        ("a,a\n1,2", "2 columns are named 'a'"),
        ("a,,b\n1,2,3", "column 2 has a value but no name"),
        ("a,b,c\n1,2", "row 2: the c is empty"),
        ("a,b\n1,5,2", "row 2 has 3 cells"),
        ("a,b\n1,inf", "row 2: the b must be a plain number"),
        ("a,b\n1,1_0", "row 2: the b must be a plain number"),
        ('a,b\n1,"1,200"', "row 2: the b is ambiguous"),
        ("a;b\n1;1.200", "row 2: the b is ambiguous"),
        ("a;b\n0,5;0.5", "row 2: the a is ambiguous"),
    ],
)
def test_observed_refusals(tmp_path, content, message):
    with pytest.raises(SongabcError, match=message):
        read_observed(saved(tmp_path, content))
