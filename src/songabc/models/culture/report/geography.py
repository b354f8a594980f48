"""Sharing against distance, and the Mantel tests (the paper's Fig. 3)."""

import math
from collections.abc import Sequence

from songabc.models.culture.geography import Geography, MantelRow, SharingRow
from songabc.report.drawing import BLUE, ORANGE, legend_above, log_scale, panels
from songabc.sections import Alert, Plot, Section, Table

PERMUTATIONS = 9999
LOOKUPS = 3e9  # pairs x permutations that a report will spend on one test: a few seconds
SIGNIFICANT, MISFIT = 0.05, 0.01
ADVICE = (
    "Local learning can pass for conformity, or hide it. Try a part of the area in which sharing is even, or widen the "
    "prior of `population_size` downwards, and see whether the estimates hold."
)


def geography_section(geography: Geography, seed: int) -> Section:
    sharing_pairs = (geography.jaccard > 0).sum() / 2
    permutations = next((count for count in (PERMUTATIONS, 999) if count * sharing_pairs < LOOKUPS), 199)
    tests, sharing = geography.mantel_tests(permutations, seed), geography.sharing_by_distance()
    within = [test for test in tests if not test.population][-1]
    findings, doubts = [], []
    if math.isnan(within.r):
        verdict = "Within populations, sharing or distance is the same for all pairs, so there is nothing to test."
    else:
        declines = within.p < SIGNIFICANT
        verdict = (
            f"Within populations, {'sharing declines' if declines else 'there is no sign that sharing declines'} "
            f"with distance (Mantel r = {within.r:.3g}, p = {within.p:.2g})."
        )
        if declines:
            verdict += (
                " The model has no geography: its birds are as likely to learn from any tutor as from a neighbour."
            )
        if within.p < MISFIT:
            doubts.append(Alert("Neighbours share more than the model allows", f"{verdict} {ADVICE}", is_misfit=True))
        elif declines:
            findings.append(verdict)
    counts = f"Birds with coordinates: {within.birds}. Left out for lack of them: {within.birds_without_coordinates}."
    tested = "Mantel tests. r correlates sharing with distance, and p is one-sided, for sharing that declines."
    parts: list[str | Plot | Table] = [
        f"{verdict} {counts}",
        sharing_plot(sharing),
        Table("mantel", tested, [name.replace("_", " ") for name in MantelRow._fields], tests),
        sharing_table(sharing),
    ]
    return Section("Geography", parts, findings, doubts)


def sharing_table(rows: Sequence[SharingRow]) -> Table:
    return Table("geography", "The bins, in metres.", SharingRow._fields, rows, folded=True)


def sharing_plot(rows: Sequence[SharingRow]) -> Plot:
    figure, (axes,) = panels(1, height=2.4)
    far = max(row.mean_distance for row in rows)
    unit, metres = ("km", 1000) if far > 20_000 else ("m", 1)
    for kind, look in (("same population", (BLUE, "o-")), ("different populations", (ORANGE, "s"))):
        if bins := [row for row in rows if row.pairs_of == kind]:
            distances, sharing = [row.mean_distance / metres for row in bins], [row.mean_jaccard for row in bins]
            axes.plot(distances, sharing, look[1], color=look[0], label=kind)
    if 0 < 100 * min(row.mean_distance for row in rows) < far:
        log_scale(axes, "x", ticks=7)
    axes.set(xlabel=f"distance between two birds ({unit})", ylabel="mean Jaccard index", ylim=(0, None))
    legend_above(figure)
    caption = (
        "Sharing against distance. Each point is the mean of a bin, and the bins hold equally many pairs of birds. "
        "The Jaccard index is the share of two birds' types that both sing."
    )
    return Plot("geography", caption, figure)
