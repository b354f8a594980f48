"""report.html: the sections that any model has, around the model's own."""

from collections.abc import Iterable

from songabc.arrays import Floats
from songabc.report.methods import methods_section
from songabc.report.parameters import parameters_section
from songabc.report.predictive import checked, predictive_section
from songabc.report.sampler import sampler_section
from songabc.report.summary import summary_section
from songabc.report.thresholds import threshold_section
from songabc.results import load
from songabc.sections import Section
from songabc.store.requests import read_projection
from songabc.study import Study


def fit_sections(
    study: Study, replays: Floats | None, predicted: Floats | None, of_data: Iterable[Section]
) -> list[Section]:
    """`replays` are the model's probe of some particles, and `predicted` the statistics of fresh simulations."""
    results = load(study.layout.root)
    projection = read_projection(study.layout.projection)[0].projection if study.has_projection else None
    check, source = checked(results, predicted)
    own = [*study.model.report_sections(results, replays), *of_data]
    return [
        summary_section(results, check, own),
        parameters_section(results),
        predictive_section(check, results.posterior.header, source),
        *(section for section in own if section.parts),
        threshold_section(results),
        sampler_section(results, projection, study.projection),
        methods_section(study, results, projection),
    ]
