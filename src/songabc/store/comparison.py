"""comparison.h5: the evidence for each of several models."""

from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np

from songabc.arrays import Floats
from songabc.inference.choice.evidence import Evidence
from songabc.inference.weights import normalise
from songabc.store import hdf5
from songabc.store.atomic import digest, is_intact, seal_text
from songabc.store.hdf5 import Header
from songabc.store.layout import Layout

AXES = {"replicates": ("replicate", "model"), "truth": ("test",), "predicted": ("test", "model")}


@dataclass(frozen=True)
class Choice:
    models: list[str]
    prior: Floats  # the models' probabilities before the data
    evidence: Evidence
    source: str  # the `fits_digest` of what it was made from
    cpu_seconds: float  # beyond the fits'

    @property
    def log_evidence(self) -> Floats:
        """Over the best model's."""
        total = self.evidence.log_fit + self.evidence.log_occam
        return np.asarray(total - total.max())

    @property
    def probabilities(self) -> Floats:
        return self.probabilities_at(self.log_evidence)

    @property
    def errors(self) -> Floats:
        """The Monte Carlo standard errors of `probabilities`."""
        return np.asarray(self.probabilities_at(self.evidence.replicates).std(axis=0))

    def probabilities_at(self, log_evidence: Floats) -> Floats:
        return normalise(log_evidence + np.log(self.prior))


def fits_digest(layout: Layout, models: list[str]) -> str:
    return digest([(name, seal_text(layout.member(name).posterior)) for name in models])


def write_choice(path: Path, header: Header, choice: Choice) -> None:
    columns = {field.name: getattr(choice.evidence, field.name) for field in fields(Evidence)}
    columns |= {"probability": choice.probabilities, "error": choice.errors, "prior_probability": choice.prior}
    with hdf5.create(path, "comparison", header) as file:
        file.attrs.update(source=choice.source, cpu_seconds=choice.cpu_seconds)
        for name, values in (columns | {"log_evidence": choice.log_evidence}).items():
            data = values.astype(np.uint8) if values.dtype == bool else values  # netCDF has no booleans
            hdf5.name_axes(file.create_dataset(name, data=data), AXES.get(name, ["model"]), {"model": choice.models})


def read_choice(path: Path) -> Choice | None:
    """None if the file is missing or damaged."""
    if not is_intact(path):
        return None
    with hdf5.read(path, "comparison") as file:
        columns = {field.name: file[field.name][:] for field in fields(Evidence)}
        evidence = Evidence(**columns | {"is_extrapolated": columns["is_extrapolated"] > 0})
        models, prior = file["model"].asstr()[:].tolist(), file["prior_probability"][:]
        return Choice(models, prior, evidence, file.attrs["source"], float(file.attrs["cpu_seconds"]))
