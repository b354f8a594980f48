"""Whether an output folder holds results of this very study."""

from typing import Any

import numpy as np

from songabc.errors import SongabcError, in_model
from songabc.run.planning import observed_statistics
from songabc.run.protocol import Run
from songabc.store.atomic import is_intact
from songabc.store.hdf5 import read_header
from songabc.study import Study


def check_folder(run: Run) -> None:
    """Refuse one that holds results of another study, and `models` that cannot be compared."""
    holds_other_kind = run.layout.hdf5_files() if run.members else is_intact(run.layout.comparison)
    if holds_other_kind:
        kind = "a single fit" if run.members else "a comparison of models"
        raise SongabcError(f"{run.layout.root} holds {kind}. Nothing has been changed. Set another `output`.")
    if not run.members:
        return check_same_study(run.study)
    first = next(iter(run.members))
    for name, member in run.members.items():
        with in_model(name):
            check_same_study(member.study)
            if not _see_the_same(member.study, run.members[first].study):
                raise SongabcError(
                    f"It takes other statistics from the data than {first!r} does. Models can be compared only on the "
                    "same ones, in the same order and for the same populations."
                )


def _see_the_same(one: Study, other: Study) -> bool:
    names = [(list(study.model.populations), list(study.model.statistics)) for study in (one, other)]
    return names[0] == names[1] and np.allclose(observed_statistics(one), observed_statistics(other), 1e-9, 0)


def check_same_study(study: Study) -> None:
    """Refuse an output folder that holds results of another study."""
    for path in filter(is_intact, study.layout.hdf5_files()):
        differences = _differences(read_header(path).identity, study.identity)
        if differences:
            raise SongabcError(
                f"{study.layout.root} holds results of another study. Nothing has been changed.\n"
                + "".join(f"  {difference}\n" for difference in differences)
                + "Undo the change to continue that run, or set another `output` to start a new one."
            )


def _differences(was: Any, now: Any, name: str = "") -> list[str]:
    if isinstance(was, dict) and isinstance(now, dict) and (name in ("", "priors", "settings")):
        names = dict.fromkeys([*was, *now])
        return [line for key in names for line in _differences(was.get(key), now.get(key), f"{name} {key}".strip())]
    if was == now:
        return []
    return [f"{name}: the contents differ" if name in ("data", "model code") else f"{name}: was {was}, is now {now}"]
