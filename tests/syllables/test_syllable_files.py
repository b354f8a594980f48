"""`songabc classify` on each kind of file, sound and faulty."""

import csv
import random

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import squareform
from syllable_checks import CONTOURS, REFERENCE, classify, reference, syllable_matrix

from songabc.errors import SongabcError
from songabc.models.culture.tables.repertoires import read_repertoires
from songabc.syllables.settings import Comparison, parse_settings
from songabc.syllables.tables.measurements import read_measurements

PLAIN = "individual,song,time,frequency\na,1,0,100\na,1,1,200\nb,1,0,300\nb,1,1,200\nc,1,0,100\nc,1,2,250\n"
NUMBERED = "individual,syllable,element,time,frequency\na,1,1,0,1\nb,1,1,0,2\nc,1,1,0,4\n"
PAIRS = "IndividualName1,IndividualName2,DistanceScore,\nb,a,1,\nc,a,2,\nc,b,3,\n"
SQUARE = ",a,b,c\na,0,1,2\nb,1,0,3\nc,2,3,0\n"


@pytest.fixture
def read(tmp_path):
    def read_text(text, birds=None, **settings):
        (tmp_path / "input.csv").write_text(text)
        if birds:
            (tmp_path / "birds.csv").write_text(birds)
            settings["birds"] = str(tmp_path / "birds.csv")
        return read_measurements(tmp_path / "input.csv", parse_settings(settings))

    return read_text


def test_contours_become_a_table_and_a_matrix_that_read_back(tmp_path, capsys):
    rows, said = classify(capsys, CONTOURS, "--matrix", tmp_path / "matrix.csv")
    matrix = pd.read_csv(tmp_path / "matrix.csv", index_col=0)
    assert matrix.index[0] == matrix.columns[0] == "bird01:song01:1"
    np.testing.assert_allclose(matrix, reference("exemplar_dissimilarity_A"), atol=1e-5)
    assert "18 exemplars fall into" in said
    assert classify(capsys, tmp_path / "matrix.csv")[0] == rows
    unlabelled, _ = classify(capsys, REFERENCE / "exemplar_dissimilarity_A.csv")
    assert [row["type"] for row in unlabelled] == [row["type"] for row in rows]
    pd.DataFrame(rows).to_csv(tmp_path / "table.csv", index=False)
    assert read_repertoires(tmp_path / "table.csv")["all"].type_count == len({row["type"] for row in rows})


def test_the_order_of_frames_does_not_matter(read):
    header, *lines = CONTOURS.read_text().splitlines()
    random.Random(1).shuffle(lines)
    lines.sort(key=lambda line: line.split(",")[1])
    found = syllable_matrix(read("\n".join([header, *lines])).values, Comparison())
    np.testing.assert_allclose(found, reference("syllable_dissimilarity_A"), atol=1e-5)


def test_whichever_frequency_was_measured_is_used_with_its_own_change(read):
    text = "Individual,Time,Peak_frequency,Mean_frequency,Mean_frequency_change,\na,0,1,4,7,\nb,0,2,5,8,\nc,0,3,6,9,\n"
    peak, mean = read(text).values, read(text, frequency="mean").values
    assert (peak.frequency.tolist(), peak.change) == ([1, 2, 3], None)
    assert (mean.frequency.tolist(), mean.change.tolist()) == ([4, 5, 6], [7, 8, 9])


@pytest.mark.parametrize(
    ("text", "notice", "frames"),
    [
        (
            PLAIN + "c,1,3,0\nc,1,4,NA\nd,1,0,\n",
            "row 8: this frame has no frequency above 0, and was left out, with 2",
            6,
        ),
        (NUMBERED + "c,0,2,5,4\nc,-1,3,9,4\n", "row 5: this frame has no syllable number", 3),
        (PLAIN.replace("frequency", "frequency,amplitude"), "the amplitude was not used", 6),
    ],
)
def test_what_is_left_out_or_doubtful_is_named(read, caplog, text, notice, frames):
    found = read(text)
    assert (len(found.exemplars), len(found.values.time)) == (3, frames)
    assert notice in caplog.text


def test_a_plain_table_may_count_syllables_from_zero(read):
    found = read("individual,syllable,time,frequency\na,0,0,1\na,1,9,2\nb,0,0,4\n")
    assert found.exemplars.joined_names == ["a:0", "a:1", "b:0"]


def test_seconds_become_milliseconds(read):
    assert read(PLAIN.replace("time", "time (s)")).values.time.max() == 2000
    assert read(PLAIN.replace(",1,200", ",0.001,200").replace(",2,", ",0.002,")).values.time.max() == 2


@pytest.mark.parametrize(
    "text",
    [
        PAIRS,
        "IndividualName1,IndividualName2,DistanceScore\na,a,0\nb,a,1\nb,b,0\nc,a,2\nc,b,3\nc,c,0\n",
        "individual1,individual2,distance\na,b,1\na,c,2\nb,c,3\nc,b,3\n",
        SQUARE,
        "Distances\n\n" + SQUARE,
        ",c,a,b\na,2,0,1\nb,3,1,0\nc,0,2,3\n",
        "a,b,c\n0,1,2\n1,0,3\n2,3,0\n",
        "a,0,1,2\nb,1,0,3\nc,2,3,0\n",
        '"a" "b" "c"\n"a" 0 1 2\n"b" 1 0 3\n"c" 2 3 0\n',
        ";a;b;c;\na;;;;\nb;1,0;;;\nc;2,0;3,0;;\n",
    ],
)
def test_forms_of_one_matrix(read, text):
    found = read(text)
    assert (found.exemplars.names, found.values.tolist()) == ({"individual": list("abc")}, [1, 2, 3])


@pytest.mark.parametrize("labels", [{}, {"index": False}, {"header": False}, {"index": False, "header": False}])
def test_a_matrix_from_pandas(read, labels):
    assert read(pd.DataFrame(squareform([1.0, 2, 3])).to_csv(**labels)).values.tolist() == [1, 2, 3]


def test_units_of_luscinias_long_export(read):
    header = "IndividualName1,IndividualName2,Sound1,Sound2,Unit1,Unit2,DistanceScore,\n"
    found = read(header + 'a,a,"s 1","s 1",2,1,0.5,\nb,a,t,"s 1",1,1,0.25,\nb,a,t,"s 1",1,2,0.75,\n')
    assert (found.exemplars.joined_names, found.values.tolist()) == (["a:s 1:1", "a:s 1:2", "b:t:1"], [0.5, 0.25, 0.75])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (PLAIN + "c,1,2,300\n", "row 8: this contour already has a frame at that time, in row 7"),
        (PLAIN + "c,1,,300\n", "row 8: the time is empty"),
        (PLAIN + "c,1,3,3 kHz\n", "row 8: the frequency must be a plain number"),
        (PLAIN.replace("time", "when"), "no column named 'time'"),
        (PLAIN[: PLAIN.index("c,1")], "needs 3 exemplars"),
        (NUMBERED.replace(",1,1,", ",-1,1,"), "no frame has both"),
        (PLAIN.replace("c,", "A,"), "'a' and 'A' may be one individual or two"),
        (PAIRS.replace("c,", "A,"), "'a' and 'A' may be one individual or two"),
        ("song,owner,time,frequency\n1,a,0,1\n2,a,0,2\n3,b,0,4\n", "Either 'owner' names the birds"),
        (PAIRS.replace("c,b,3,\n", ""), "row 2: 'b' is never compared with 'c'"),
        (PAIRS + "a,b,4,\n", "row 5: this pair has another score in row 2"),
        (PAIRS.replace("3", "-3"), "row 4: the score is negative"),
        (SQUARE.replace("3", ""), "row 3: the value for 'c' is missing"),
        (SQUARE.replace("3", "4", 1), "row 3: the value for 'c' differs"),
        (SQUARE.replace("0", "1"), "row 2: the value for 'a' compares an item with itself"),
        (SQUARE.replace("\nb", "\nd"), "row 3 is named 'd', but its column is named 'b'"),
        (SQUARE[: SQUARE.index("c,2")], "not a square matrix"),
        ("Individual name,Song name,Syllable Number,Element Number,\na,s,1,1,\n", "a row per element"),
    ],
)
def test_faults_are_named(read, text, message):
    with pytest.raises(SongabcError, match=message):
        read(text)


def test_a_second_table_places_the_birds(read):
    birds = "bird,site,lat,lon\nc,N,1,2\nb,S,,\na,N,3,4\nz,S,5,6\n"
    found = read(PLAIN, birds).exemplars
    assert found.populations == ["N", "S", "N"]
    np.testing.assert_equal(found.coordinates.values, [[3, 4], [np.nan, np.nan], [1, 2]])
    with pytest.raises(SongabcError, match="has no row for 'b'"):
        read(PLAIN, birds.replace("b,S,,\n", ""))
    with pytest.raises(SongabcError, match="row 6: 'a' is listed otherwise in row 4"):
        read(PLAIN, birds + "a,S,3,4\n")
    named = read(SQUARE, "exemplar,individual,label\nc,two,y\nb,one,\na,one,x\n").exemplars
    assert (named.joined_names, named.own_labels) == (["one:a", "one:b", "two:c"], ["x", "", "y"])


def test_columns_place_and_label_the_birds_and_text_stays_text(tmp_path, capsys):
    with (tmp_path / "in.csv").open("w", newline="") as file:
        csv.writer(file).writerow(["population", "individual", "x", "y", "mine", "time", "frequency"])
        for place, (bird, pitch) in enumerate({"=1+1": 100, "<b>$x$": 101, 'a:"b"': 900}.items()):
            csv.writer(file).writerows(["<i>", bird, place, 0, pitch > 500, time, pitch + time] for time in range(3))
    options = ("--labels", "mine", "--pictures", tmp_path, "--matrix", tmp_path / "matrix.csv")
    rows, said = classify(capsys, tmp_path / "in.csv", *options)
    assert [(row["individual"], row["x"]) for row in rows] == [("'=1+1", "0.0"), ("<b>$x$", "1.0"), ('a:"b"', "2.0")]
    assert "NMI is 1.000" in said
    assert {path.stem for path in tmp_path.glob("types/*.pdf")} == {"silhouette", "dendrogram", "contours_1"}
    assert (tmp_path / "types.html").read_text().count("<figure>") == 3
    again, _ = classify(capsys, tmp_path / "matrix.csv")
    assert [row["individual"] for row in again] == [row["individual"] for row in rows]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--linkage", "averag"], "Did you mean 'average'"),
        (["--set", "offset=1"], "Did you mean 'offsets'"),
        (["--types", "19"], "18 exemplars cannot make 19 types"),
        (["--labels", "mine"], "no labels in a column named 'mine'"),
        (["--matrix", "in.csv"], "Name a file of its own"),
        (["--pictures", "in.csv"], "takes a folder"),
        (["--pictures", ".", "--matrix", "types/silhouette.csv"], "where the pictures go"),
    ],
)
def test_bad_options_are_refused(tmp_path, monkeypatch, capsys, options, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in.csv").write_bytes(CONTOURS.read_bytes())
    with pytest.raises(SystemExit, match=message):
        classify(capsys, "in.csv", *options)


@pytest.mark.parametrize("name", ["types.html", "types/silhouette.csv"])
def test_pictures_replace_no_file_of_the_users(tmp_path, capsys, name):
    (tmp_path / "types").mkdir()
    (tmp_path / name).write_text("mine")
    with pytest.raises(SystemExit, match="holds something else"):
        classify(capsys, CONTOURS, "--pictures", tmp_path)
    assert (tmp_path / name).read_text() == "mine"


def test_damaged_files_are_read_or_refused_with_a_message(read):
    rng, outcomes = random.Random(1), set()
    for _ in range(600):
        text = list(rng.choice([PLAIN, NUMBERED, PAIRS, SQUARE]))
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(text))
            text[at : at + rng.choice([0, 1, 1, 9])] = [rng.choice(["", ",", "\n", '"', "0", "-", "NA", "1e300", ":"])]
        try:
            outcomes.add(len(read("".join(text)).exemplars) >= 3)
        except SongabcError:
            outcomes.add("refused")
    assert outcomes == {True, "refused"}
