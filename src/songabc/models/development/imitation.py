"""The page of the workflow's target `development`: Supplementary Fig. 5 of Lipkind et al. 2017, and its tasks."""

import math
import sys
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from songabc.models.development import scenarios
from songabc.models.development.assignment import regimes
from songabc.models.development.scenarios import RUNS, SCENARIOS, Scenario, describe
from songabc.models.development.tasks import TASKS, Task
from songabc.report.drawing import BLUE, GREEN, GREY, ORANGE, RED, house_style, panels
from songabc.report.page import write_page
from songabc.sections import Plot, Section, Table
from songabc.store.pages import Page

DRAWN_SEED = 0
USUALLY = 0.95  # of runs; a learner that agrees with the birds less often is marked


def write_imitation_page(path: Path) -> None:
    with house_style():
        sections = [_panels(), _tasks()]
        write_page(Page(path, metadata.version("songabc")), "Song development, after Lipkind et al. 2017", sections)


def _panels() -> Section:
    figure, grid = panels(len(SCENARIOS), columns=2, height=2.6)
    for axes, (letter, scenario) in zip(grid, SCENARIOS.items(), strict=True):
        _draw(axes, scenario)
        axes.set_title(f"{letter}  {scenario.title}", loc="left")
    caption = (
        "The four panels of Supplementary Fig. 5, simulated from their captions. Dots are sung pitches, lines their "
        "means, and dashes the tutor's targets. The starting pitches are choices."
    )
    rows = [[letter, scenario.title, scenario.success_rate()] for letter, scenario in SCENARIOS.items()]
    table = Table("panels", f"The share of {RUNS} runs that end so.", ("panel", "outcome", "share of runs"), rows)
    return Section("The gradual learner", [Plot("panels", caption, figure), table])


def _draw(axes: Axes, scenario: Scenario) -> None:
    sung, means = scenario.run(DRAWN_SEED)
    for own, (name, colour) in enumerate(zip(scenario.names, (GREEN, BLUE, ORANGE, RED), strict=False)):
        colour = RED if name == "call" else colour
        axes.plot(sung[:, own], ".", color=colour, markersize=1, alpha=0.2, rasterized=True)
        axes.plot(means[:, own], color=colour, linewidth=1.2)
        axes.annotate(name, (len(means), means[-1, own]), (3, 4 * (-1) ** own), textcoords="offset points", va="center")
    ends = np.cumsum([phase.renditions for phase in scenario.phases])
    for (targets, renditions), end in zip(scenario.phases, ends, strict=True):
        axes.hlines(targets, end - renditions, end, "black", "--", linewidth=0.7, zorder=3)
    for end in ends[:-1]:
        axes.axvline(end, color=GREY, linewidth=0.5)
    axes.set(xlabel="rendition", ylabel="pitch (Hz)", xlim=(0, len(means)))


def _tasks() -> Section:
    designs = [[task.name, task.birds, str(task.source), str(task.target), task.choices] for task in TASKS.values()]
    rows = list(map(prediction, TASKS.values()))
    text = (
        "The linear assignment matches syllables by pitch alone. The quadratic one also pays c Hz for each order "
        f"error, and is shown for a large c. The learner ran {RUNS} times at the paper's values; it has no way to "
        "mend the order of its syllables, which some birds did."
    )
    header = ("task", "birds", "source", "target", "pitches that are choices")
    return Section(
        "The imitation tasks",
        [
            text,
            Table(
                "predictions", "Predictions beside what the birds did.", list(rows[0]), [[*r.values()] for r in rows]
            ),
            Table("tasks", "The tasks. B+2 is B two semitones higher.", header, designs),
        ],
    )


def prediction(task: Task) -> dict[str, Any]:
    songs = task.source, task.target
    found, outcomes = regimes(*songs), scenarios.learner_outcomes(*songs)
    linear, quadratic = found[0].assignment.singers, found[-1].assignment.singers
    agreement = sum(outcomes[outcome] for outcome in task.outcomes) / RUNS
    departures = [f"ends otherwise in {1 - agreement:.0%} of runs"] if agreement < USUALLY else []
    has_call = len(task.source.pitches) > task.source.syllable_count
    if has_call and (stalled := scenarios.stalled_share(*songs)) > 1 - USUALLY:
        departures.append(f"without a call, stalls between two targets in {stalled:.0%} of runs")
    return {
        "task": task.name,
        "what the birds did": task.observed,
        "linear": describe(*songs, linear),
        "linear as most birds": "yes" if linear in task.outcomes else "no",
        "quadratic": describe(*songs, quadratic),
        "quadratic as most birds": "yes" if quadratic in task.outcomes else "no",
        "they part at c": found[0].highest if math.isfinite(found[0].highest) else "never",
        "learner, most often": describe(*songs, outcomes.most_common(1)[0][0]),
        "share of runs as most birds": agreement,
        "where the learner departs": "; ".join(departures),
    }


if __name__ == "__main__":
    write_imitation_page(Path(sys.argv[1]))
