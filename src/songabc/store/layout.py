"""Where things are in an output folder."""

from dataclasses import dataclass
from pathlib import Path

from songabc.inference.rounds import PILOT
from songabc.store.atomic import is_intact

FOLDERS = ("analyses", "generations", "learning", "logs", "work")
STAGES = ("pilot", "generation_[0-9][0-9]", "generation_[0-9][0-9][0-9]")
SERIES = (
    "replays",
    "predictive",
    "validation",
    "trials",
    "signatures",
    "check",
    "power_prior",
    "power_near",
    "power_tests",
)


def stage_name(generation: int) -> str:
    return "pilot" if generation == PILOT else f"generation_{generation:02d}"


@dataclass(frozen=True)
class Layout:
    root: Path

    @property
    def posterior(self) -> Path:
        return self.root / "posterior.h5"

    @property
    def previous_posterior(self) -> Path:
        return self.root / "previous_posterior.h5"

    @property
    def comparison(self) -> Path:
        return self.root / "comparison.h5"

    @property
    def planned_birds(self) -> Path:
        """In the folder of the study that `power` makes."""
        return self.root / "planned_birds.csv"

    def member(self, name: str) -> "Layout":
        """Of one of the `models`."""
        return Layout(self.root / name)

    @property
    def projection(self) -> Path:
        return self.root / "projection.h5"

    @property
    def config(self) -> Path:
        """The config that the latest start was given. Jobs read this one, so editing yours cannot disturb them."""
        return self.root / "config.json"

    @property
    def is_begun(self) -> bool:
        return self.config.exists() or any(map(is_intact, self.hdf5_files()))

    @property
    def lock(self) -> Path:
        return self.root / ".lock"

    @property
    def logs(self) -> Path:
        return self.root / "logs"

    @property
    def folders(self) -> list[Path]:
        return [self.root / name for name in FOLDERS]

    def page(self, name: str) -> Path:
        return self.root / f"{name}.html"

    def simulations(self, name: str) -> Path:
        return self.root / ("analyses" if name in SERIES else "generations") / f"{name}.h5"

    def generation(self, generation: int) -> Path:
        return self.simulations(stage_name(generation))

    def learning(self, name: str) -> Path:
        return self.root / "learning" / f"{name}.h5"

    def request(self, name: str) -> Path:
        """Of the round in progress, whose journals lie beside it."""
        return self.root / "work" / name / "plan.h5"

    def generations(self) -> list[Path]:
        """In order."""
        return [path for name in STAGES for path in sorted(self.root.glob(f"generations/{name}.h5"))]

    def requests(self) -> list[Path]:
        return [path for name in (*STAGES, *SERIES) for path in self.root.glob(f"work/{name}/plan.h5")]

    def hdf5_files(self) -> list[Path]:
        """Those of the fit."""
        results = [path for path in (self.posterior, self.previous_posterior, self.projection) if path.exists()]
        return [*results, *self.generations(), *(path for path in self.requests() if path.parent.name not in SERIES)]
