"""The syllable types, for judging by eye: the silhouette curve, the tree, and each type's contours."""

from collections import Counter
from dataclasses import asdict

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullLocator
from scipy.cluster.hierarchy import leaves_list

from songabc.arrays import Floats, Integers
from songabc.report.drawing import BLUE, GREY, ORANGE, RED, WIDTH, label, legend_above, log_scale, panels
from songabc.sections import Plot, Section, Table
from songabc.syllables.clustering import Clustering
from songabc.syllables.points import Contours, bounds
from songabc.syllables.settings import Settings
from songabc.syllables.tables.measurements import Agreement, Measurements

NAMED_LEAVES, NAME_WIDTH = 60, 36
TYPES_PER_FIGURE, COLUMNS = 48, 6
MOST_TYPES_DRAWN = 480
MOST_OVERLAID = 25
MOST_VERTICES = 40  # of an element
TEXT_SIZE = 6


def types_section(found: Measurements, settings: Settings, clustering: Clustering) -> Section:
    summary, counts = found.describe(settings, clustering), range(1, len(clustering.types) + 1)
    curve = list(zip(counts, clustering.silhouette.tolist(), clustering.luscinia_index.tolist(), strict=True))
    parts: list[str | Plot | Table] = [
        summary,
        Plot(
            "silhouette",
            "The silhouette index at each cut of the tree. Luscinia's index, here without its correction for chance, "
            "leaves out exemplars that stand alone, and so is too high where there are many types.",
            silhouette_figure(clustering),
        ),
        Table("silhouette", "The curves.", ("types", "silhouette", "luscinia_index"), curve[1:-1], shown=0),
        Plot(
            "dendrogram",
            f"The tree, by {settings.linkage} linkage. The dashed line is the cut, and types alternate in colour.",
            tree_figure(clustering, found.exemplars.joined_names),
        ),
    ]
    if isinstance(found.values, Contours):
        parts += contour_plots(found.values, clustering.types)
        used = [(name, str(value)) for name, value in asdict(settings.comparison).items() if value is not None]
        parts.append(Table("comparison", "How syllables were compared.", ("setting", "value"), used, folded=True))
    if rows := found.agreements(clustering):
        caption = "Agreement with your labels, as normalised mutual information."
        parts.append(Table("agreement", caption, Agreement._fields, rows))
    return Section("Syllable types", parts, [summary])


def silhouette_figure(clustering: Clustering) -> Figure:
    figure, (axes,) = panels(1, height=2.4)
    counts = np.arange(1, len(clustering.types) + 1)
    axes.plot(counts, clustering.silhouette, color=BLUE, label="silhouette index")
    axes.plot(counts, clustering.luscinia_index, ":", color=ORANGE, label="Luscinia's index")
    axes.axvline(clustering.count, color=RED, linestyle="--", linewidth=0.8, label=f"{clustering.count} types")
    axes.set(xlabel="number of types", ylabel="index", xlim=(1, len(counts)))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    if len(counts) > 100:
        log_scale(axes, "x", ticks=7)
    legend_above(figure)
    return figure


def tree_figure(clustering: Clustering, names: list[str]) -> Figure:
    """Drawn here because SciPy's dendrogram recurses, and so fails on a deep tree."""
    tree, items = clustering.tree, len(names)
    order, children = leaves_list(tree), tree[:, :2].astype(int)
    places, heights = np.append(np.argsort(order), np.zeros(items - 1)), np.append(np.zeros(items), tree[:, 2])
    for step, pair in enumerate(children):
        places[items + step] = places[pair].mean()
    corners = children[:, [0, 0, 1, 1]]
    brackets = np.stack([places[corners], heights[corners]], axis=2)
    brackets[:, 1:3, 1] = tree[:, 2:3]
    kinds = clustering.types[order]
    turn = np.cumsum((np.diff(kinds, prepend=0) != 0) & (np.bincount(kinds)[kinds] > 1))[places[items:].astype(int)]
    below = items - clustering.count
    colours = [(BLUE, ORANGE)[each % 2] for each in turn[:below]] + [GREY] * (clustering.count - 1)
    top = 1.05 * tree[-1, 2] or 1
    cut = np.concatenate([[0], tree[:, 2], [top]])[below : below + 2].mean()

    is_named = items <= NAMED_LEAVES
    figure = Figure((WIDTH, 3.6), layout="constrained")
    axes = figure.subplots()
    axes.add_collection(
        LineCollection(list(brackets), colors=colours, lw=1 if is_named else 0.4, rasterized=items > 1000)
    )
    axes.axhline(cut, color=RED, linestyle="--", linewidth=0.8)
    axes.set(xlim=(-1, items), ylim=(0, top), ylabel="dissimilarity", xticks=[], xlabel=f"{items:,} exemplars")
    if is_named:
        ticks = [f"{label(names[leaf][-NAME_WIDTH:], NAME_WIDTH)} ({clustering.types[leaf]})" for leaf in order]
        axes.set_xticks(range(items), ticks, rotation=90, fontsize=TEXT_SIZE)
        axes.set_xlabel("exemplar (type)")
    return figure


def contour_plots(contours: Contours, types: Integers) -> list[Plot]:
    """The commonest types first, all on the same axes."""
    sizes = Counter(types.tolist())
    drawn = [kind for kind, _ in sizes.most_common(MOST_TYPES_DRAWN)]
    shown = {kind: _spread(np.flatnonzero(types == kind), MOST_OVERLAID) for kind in drawn}
    traces = {kind: _traces(contours, exemplars) for kind, exemplars in shown.items()}
    vertices = np.concatenate([trace for of_type in traces.values() for trace in of_type])
    low, high = vertices.min(axis=0), vertices.max(axis=0)
    margin = 0.05 * np.where(high > low, high - low, 1)
    rest = f" The {len(sizes) - len(drawn):,} rarest types are not drawn." * (len(sizes) > len(drawn))
    caption = (
        f"The contours of each type, overlaid. Each of up to {MOST_OVERLAID} exemplars shows its middle syllable, "
        f"and the number of exemplars is in brackets.{rest}"
    )
    plots = []
    for sheet, first in enumerate(range(0, len(drawn), TYPES_PER_FIGURE), start=1):
        kinds = drawn[first : first + TYPES_PER_FIGURE]
        figure = _sheet({f"type {kind} ({sizes[kind]})": traces[kind] for kind in kinds}, low - margin, high + margin)
        plots.append(Plot(f"contours_{sheet}", caption if sheet == 1 else "The contours of further types.", figure))
    return plots


def _sheet(traces: dict[str, list[Floats]], low: Floats, high: Floats) -> Figure:
    """Laid out by rule, with ticks on the edges only: matplotlib takes seconds to lay out this many panels."""
    columns = min(COLUMNS, len(traces))
    rows = -(-len(traces) // columns)
    width, height = min(WIDTH, 1 + 2 * columns), 1.1 * rows + 0.6
    figure = Figure((width, height))
    grid = figure.add_gridspec(
        rows, columns, left=0.7 / width, right=0.99, bottom=0.5 / height, top=1 - 0.2 / height, wspace=0.1, hspace=0.3
    )
    for index, (title, lines) in enumerate(traces.items()):
        axes = figure.add_subplot(grid[index], xlim=(low[0], high[0]), ylim=(low[1], high[1]))
        axes.add_collection(LineCollection(lines, colors=BLUE, linewidths=0.7, alpha=0.5))
        if dots := [line[0] for line in lines if len(line) == 1]:
            axes.plot(*np.transpose(dots), ".", color=BLUE, markersize=2, alpha=0.5)
        axes.set_title(title, y=1, pad=2, fontsize=TEXT_SIZE + 1)
        for axis, is_edge in ((axes.xaxis, index + columns >= len(traces)), (axes.yaxis, index % columns == 0)):
            axis.set_major_locator(MaxNLocator(3) if is_edge else NullLocator())
        axes.tick_params(labelsize=TEXT_SIZE, pad=1, length=2)
    figure.supxlabel("time (ms)", fontsize=8)
    figure.supylabel("frequency", fontsize=8)
    return figure


def _spread(values: Integers, most: int) -> Integers:
    return values[np.linspace(0, len(values) - 1, min(most, len(values))).round().astype(int)]


def _traces(contours: Contours, exemplars: Integers) -> list[Floats]:
    """Time and frequency along each element of the exemplars' middle syllables."""
    frames, elements, traces = bounds(contours.frames), bounds(contours.elements), []
    for syllable in bounds(contours.repeats)[exemplars] + contours.repeats[exemplars] // 2:
        onset = contours.time[frames[elements[syllable]]]
        for element in range(elements[syllable], elements[syllable + 1]):
            shown = _spread(np.arange(frames[element], frames[element + 1]), MOST_VERTICES)
            traces.append(np.column_stack([contours.time[shown] - onset, contours.frequency[shown]]))
    return traces
