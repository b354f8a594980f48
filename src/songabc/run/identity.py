"""Whether an output folder holds results of this very study."""

from typing import Any

from songabc.errors import SongabcError
from songabc.store.atomic import is_intact
from songabc.store.hdf5 import read_header
from songabc.study import Study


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
