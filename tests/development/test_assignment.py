import itertools
import json
import math

import numpy as np
import pytest

from songabc import SongabcError
from songabc.cli import main
from songabc.models.development.assignment import evaluate, linear_assignment, quadratic_assignment, regimes
from songabc.models.development.em import standard_em
from songabc.models.development.songs import parse_songs
from songabc.models.development.tasks import TASKS


def test_reordering_costs_syntax_and_retuning_costs_phonology():
    songs = parse_songs("A=400 B=900 C=680", "A C B")
    assert evaluate(*songs, (0, 2, 1))[1:] == (0, 3)
    assert evaluate(*songs, (0, 2, 1)).error(7) == 21
    assert evaluate(*songs, (0, 1, 2))[1:] == (2 * 220, 0)
    assert evaluate(*songs, (1, 2, 0)).syntax == evaluate(*songs, (2, 0, 1)).syntax == 0


def test_every_transition_with_a_call_counts():
    source, target = parse_songs("A=400 B=900", "A B 1500")
    assert evaluate(source.with_calls([1400]), target, (0, 1, 2)).syntax == 2


def test_the_strategies_part_in_task_4_1():
    songs = TASKS["4.1"].source, TASKS["4.1"].target
    nearest, by_position = regimes(*songs)
    assert nearest.assignment == ((0, 3, 2, 1), pytest.approx(138.90, abs=0.01), 4)
    assert by_position.assignment == ((0, 1, 2, 3), pytest.approx(277.57, abs=0.01), 0)
    assert nearest.highest == pytest.approx(34.67, abs=0.005)
    assert [quadratic_assignment(*songs, c).syntax for c in (34.6, 34.7)] == [4, 0]


def test_the_linear_assignment_is_not_closest_pair_first():
    songs = parse_songs("1000 1100", "1060 1200")
    assert linear_assignment(*songs).phonology == 160
    assert evaluate(*songs, (1, 0)).phonology == 240


def test_a_tie_is_broken_by_pitch_alone():
    assert linear_assignment(*parse_songs("500 600", "700 800")).singers == (0, 1)
    assert linear_assignment(*parse_songs("600 500", "700 800")).singers == (1, 0)


@pytest.mark.parametrize("seed", range(20))
def test_the_quadratic_assignment_agrees_with_enumeration(seed):
    rng = np.random.default_rng(seed)
    own, heard = (rng.choice(np.arange(400, 1500, 50), count, replace=False) for count in (6, 5))
    motif = 3 + seed % 4
    source, target = parse_songs(" ".join(map(str, own[:motif])), " ".join(map(str, [*heard, *heard[1 : seed % 3]])))
    bird = source.with_calls(own[motif:].tolist())
    everything = [evaluate(bird, target, singers) for singers in itertools.permutations(range(6), 5)]
    for c in (0, 5, 30, 80, 200, 1e4):
        best = quadratic_assignment(bird, target, c)
        assert best == evaluate(bird, target, best.singers)
        assert best.error(c) == pytest.approx(min(each.error(c) for each in everything))


def test_ten_syllables_are_solved_and_eleven_refused():
    def reversal(count):
        pitches = [str(500 + 100 * at) for at in range(count)]
        return parse_songs(" ".join(pitches), " ".join(pitches[::-1]))

    found = regimes(*reversal(10))
    assert (found[0].assignment[1:], found[-1].assignment.syntax, found[-1].highest) == ((0, 10), 0, math.inf)
    with pytest.raises(SongabcError, match="limited to motifs of 10"):
        regimes(*reversal(11))
    assert linear_assignment(*reversal(11)).phonology == 0


@pytest.mark.parametrize("task", TASKS.values(), ids=TASKS)
def test_the_linear_assignment_predicts_what_most_birds_did(task):
    assert linear_assignment(task.source, task.target).singers in task.outcomes
    if task.name[0] in "14":
        assert quadratic_assignment(task.source, task.target, 1e4).singers not in task.outcomes


@pytest.mark.parametrize(
    ("start", "targets", "sd", "limit"),
    [
        ((400, 1166, 1386), (400, 1166), 25, (400, 1166, 1166)),
        ((1166, 1235.33), (1308.79, 1100.56), 25, (1100.56, 1308.79)),
        ((1166, 1235.33), (1308.79, 1100.56), 75, (1105.78, 1303.57)),
    ],
)
def test_standard_em_reaches_its_limits(start, targets, sd, limit):
    assert standard_em(start, targets, sd) == pytest.approx(limit, abs=0.01)


def test_assign_takes_songs_or_a_task(capsys):
    main(["assign", "--source", "A=400 B=1166 C=2000 B+1", "--target", "A,B+2,C,B-1", "--trade-off", "50", "--json"])
    found = json.loads(capsys.readouterr().out)
    assert (round(found["part_at"], 2), found["at_trade_off"]["order_errors"]) == (34.67, 0)
    main(["assign", "--task", "4.1", "--learner"])
    assert "part at c = 34.67" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("source", "target", "message"),
    [
        ("A B=900", "A B", "A has no pitch"),
        ("400 900", "400 900 1500", "Add a call"),
        ("400,5 900", "400 900", "decimal mark"),
        ("0.4 0.9", "400 900", "between 20 and 20000"),
        ("A=400 B=900", "A=500 B", "two pitches"),
    ],
)
def test_assign_refuses_unclear_songs(source, target, message):
    with pytest.raises(SystemExit, match=message):
        main(["assign", "--source", source, "--target", target])
