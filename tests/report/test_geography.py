import csv
import io
from itertools import combinations, permutations

import numpy as np
import pytest
from scipy import stats
from scipy.spatial.distance import pdist, squareform
from support import EXAMPLE_TABLE, ROOT

from songabc.cli import main
from songabc.models.culture.geography import locate
from songabc.models.culture.mantel import mantel
from songabc.models.culture.tables.repertoires import read_repertoires

GREAT_TITS = ROOT.parent / "shared/data/great_tit_wytham/repertoires.csv"


def write_birds(path, birds, axes="x,y"):
    """`birds` are (population, types, first coordinate, second coordinate)."""
    rows = (f"{home},b{number},{kind},{x},{y}" for number, (home, kinds, x, y) in enumerate(birds) for kind in kinds)
    path.write_text("\n".join([f"population,individual,type,{axes}", *rows]))
    return path


def located(path):
    return locate(list(read_repertoires(path, coordinates=True).values()))


def printed_tests(capsys, *arguments):
    main(["geography", *map(str, arguments)])
    return list(csv.DictReader(io.StringIO(capsys.readouterr().out)))


@pytest.mark.parametrize("strata", [[0] * 6, [0, 0, 0, 1, 1, 1, 1]])
def test_p_is_that_of_all_permutations(strata):
    rng, strata = np.random.default_rng(3), np.array(strata)
    distance = squareform(pdist(rng.integers(0, 3, (len(strata), 1))))  # with many ties
    similarity = squareform(rng.choice([0, 0, 0.1, 0.3], len(strata) * (len(strata) - 1) // 2))
    first, second = np.array(
        [pair for pair in combinations(range(len(strata)), 2) if np.ptp(strata[list(pair)]) == 0]
    ).T
    orders = [order for order in map(np.array, permutations(range(len(strata)))) if (strata[order] == strata).all()]
    every_r = np.array([np.corrcoef(similarity[first, second], distance[o[first], o[second]])[0, 1] for o in orders])
    found = mantel(similarity, distance, strata, 20_000, rng)
    assert found.r == pytest.approx(every_r[0])
    assert found.p == pytest.approx(np.mean(every_r <= every_r[0] + 1e-12), abs=0.012)
    assert found.p != pytest.approx(np.mean(every_r < every_r[0] - 1e-12), abs=0.012)  # control: ties left out


def test_dialects_show_overall_but_not_within_populations(tmp_path, capsys):
    rng = np.random.default_rng(1)
    birds = [
        (home, rng.choice(8, 3, False) + 6 * home, *rng.random(2) + 50 * home) for home in (0, 1) for _ in range(30)
    ]
    overall, within, *each = printed_tests(capsys, write_birds(tmp_path / "birds.csv", birds), "--permutations", 999)
    assert float(overall["r"]) < -0.3 and float(overall["p"]) == 0.001
    assert abs(float(within["r"])) < 0.1 and float(within["p"]) > 0.05
    assert [int(row["pairs"]) for row in (overall, within, *each)] == [1770, 870, 435, 435]


def test_sharing_and_distance_of_known_birds(tmp_path):
    birds = [("A", "abc", 0, 0), ("A", "z", "", ""), ("B", "cd", 0, 90), ("B", "cba", 90, 0)]
    geography = located(write_birds(tmp_path / "birds.csv", birds, "latitude,longitude"))
    assert geography.unplaced == [1, 0]
    np.testing.assert_allclose(squareform(geography.jaccard, checks=False), [1 / 4, 1, 1 / 4])
    np.testing.assert_allclose(squareform(geography.metres), np.pi / 2 * 6_371_000)


def test_bins_hold_equally_many_pairs(tmp_path, capsys):
    rng = np.random.default_rng(2)
    table = write_birds(tmp_path / "birds.csv", [("A", rng.choice(9, 2, False), *rng.random(2)) for _ in range(40)])
    printed_tests(capsys, table, "--sharing", tmp_path / "bins.csv", "--figure", tmp_path / "sharing.pdf")
    bins = list(csv.DictReader((tmp_path / "bins.csv").read_text().splitlines()))
    assert [int(row["pairs"]) for row in bins] == [39] * 20
    mean = squareform(located(table).jaccard, checks=False).mean()
    assert np.mean([float(row["mean_jaccard"]) for row in bins]) == pytest.approx(mean)
    assert (tmp_path / "sharing.pdf").read_bytes().startswith(b"%PDF")
    with pytest.raises(SystemExit, match="would overwrite"):
        printed_tests(capsys, table, "--sharing", table)


def test_nothing_to_test(tmp_path, capsys):
    (row,) = printed_tests(capsys, write_birds(tmp_path / "birds.csv", [("A", "a", x, 0) for x in range(4)]))
    assert (row["r"], row["p"]) == ("nan", "nan")
    with pytest.raises(SystemExit, match="no coordinates"):
        printed_tests(capsys, EXAMPLE_TABLE)


@pytest.mark.skipif(not GREAT_TITS.exists(), reason="needs the great tits")
def test_great_tits(capsys):
    overall = printed_tests(capsys, GREAT_TITS, "--permutations", 99)[0]
    geography = located(GREAT_TITS)
    plain = stats.pearsonr(squareform(geography.jaccard, checks=False), squareform(geography.metres)).statistic
    assert (overall["birds"], overall["birds_without_coordinates"]) == ("451", "2")
    assert float(overall["r"]) == pytest.approx(plain) == pytest.approx(-0.078038442286)  # scikit-bio's
