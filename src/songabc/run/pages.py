"""The pages that a run can end with: what each needs, which step is due, and writing it."""

from collections.abc import Iterable
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

from songabc.arrays import Floats
from songabc.batches.series import Series
from songabc.inference.rounds import Finish, Order
from songabc.run import state
from songabc.run.designs import design, digest, validation_quantiles
from songabc.run.series import gather_series, missing_slots
from songabc.store.atomic import is_intact, seal_of
from songabc.store.pages import Page
from songabc.study import Study

SERIES_OF_PAGE = {"report": ("replays", "predictive"), "validation": ("validation",), "signatures": ("signatures",)}


@dataclass(frozen=True)
class PageDue:
    page: str
    series: str | None  # the first whose simulations are not all in its file


Due = Order | state.ProjectionDue | Finish | PageDue


def step_towards(study: Study, pages: Iterable[str]) -> Due | None:
    """The next step for the first page that is not ready. A Finish means that posterior.h5 is to be written."""
    for name in pages:
        if name == "report" and not state.is_finished(study):
            return state.due_next(study)
        if name == "report" and not study.config.report:
            continue
        needed = _series(study, name)
        if not _page(study, name, needed).is_current():
            if name != "signatures" and not is_intact(study.layout.projection):
                return state.due_next(study)
            return PageDue(name, next((each.name for each in needed if len(missing_slots(study.layout, each))), None))
    return None


def _series(study: Study, page: str) -> list[Series]:
    return [series for name in SERIES_OF_PAGE[page] if (series := design(study, name))]


def _page(study: Study, name: str, needed: list[Series]) -> Page:
    posterior = (seal_of(study.layout.posterior) or b"").hex() if name == "report" else None
    simulations = [(series.name, series.source, len(series.keys)) for series in needed]
    return Page(study.layout.page(name), digest(metadata.version("songabc"), posterior, simulations))


def publish(study: Study, name: str) -> None:
    """Gather the page's simulations, and write it if they are all in."""
    state.check_same_study(study)  # the table may have been edited since the start
    needed = _series(study, name)
    values = {series.name: found for series in needed if (found := gather_series(study, series)) is not None}
    if len(values) == len(needed):
        _write(study, name, _page(study, name, needed), values)


def _write(study: Study, name: str, page: Page, values: dict[str, Floats]) -> None:
    from songabc.report.drawing import house_style  # matplotlib is slow to import
    from songabc.report.fit import fit_sections
    from songabc.report.page import write_page
    from songabc.report.validation import validation_sections

    with house_style():
        if name == "report":
            sections = fit_sections(study, values.get("replays"), values.get("predictive"))
        elif name == "validation":
            sections = validation_sections(study, validation_quantiles(study), values[name])
        else:
            signatures = study.model.signatures()
            by_turn = values[name].reshape(-1, len(signatures.conditions), *signatures.probe.shape)
            sections = [signatures.section(by_turn.swapaxes(0, 1))]
        write_page(page, f"{name.capitalize()}: {study.identity['model']} and {Path(study.config.data).name}", sections)
