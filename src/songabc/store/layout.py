"""Where things are in an output folder."""

from dataclasses import dataclass
from pathlib import Path

from songabc.inference.rounds import PILOT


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
    def projection(self) -> Path:
        return self.root / "projection.h5"

    @property
    def config(self) -> Path:
        """The config that the latest start was given. Jobs read this one, so editing yours cannot disturb them."""
        return self.root / "config.json"

    @property
    def lock(self) -> Path:
        return self.root / ".lock"

    @property
    def logs(self) -> Path:
        return self.root / "logs"

    @property
    def folders(self) -> list[Path]:
        return [self.root / name for name in ("analyses", "generations", "logs", "work")]

    def generation(self, generation: int) -> Path:
        return self.root / "generations" / f"{stage_name(generation)}.h5"

    def work(self, generation: int) -> Path:
        """The plan and journals of a round in progress."""
        return self.root / "work" / stage_name(generation)

    def plan(self, generation: int) -> Path:
        return self.work(generation) / "plan.h5"

    @property
    def syllables(self) -> Path:
        return self.root / "syllables"

    @property
    def repertoires(self) -> Path:
        """The table that is fitted, in a study that starts from contours."""
        return self.syllables / "repertoires.csv"

    def page(self, name: str) -> Path:
        return self.root / f"{name}.html"

    def series(self, name: str) -> Path:
        """Simulations made beside the fit."""
        return self.root / "analyses" / f"{name}.h5"

    def series_work(self, name: str) -> Path:
        return self.root / "work" / name

    def generations(self) -> list[Path]:
        return self._stages("generations/{}.h5")

    def plans(self) -> list[Path]:
        return self._stages("work/{}/plan.h5")

    def _stages(self, pattern: str) -> list[Path]:
        names = ("generation_[0-9][0-9]", "generation_[0-9][0-9][0-9]", "pilot")
        return [path for name in names for path in sorted(self.root.glob(pattern.format(name)))]

    def hdf5_files(self) -> list[Path]:
        results = [path for path in (self.posterior, self.previous_posterior, self.projection) if path.exists()]
        return [*results, *self.generations(), *self.plans()]
