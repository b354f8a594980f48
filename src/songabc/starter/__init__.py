"""Starting a study outside a checkout."""

from pathlib import Path

from songabc.errors import SongabcError

_HERE = Path(__file__).parent
# A wheel holds a copy of the workflow (see pyproject.toml); an editable install uses the checkout's own.
SHIPPED = _HERE / "shipped" if (_HERE / "shipped").is_dir() else _HERE.parents[2]
SNAKEFILE = SHIPPED / "workflow/Snakefile"
STUDY_FILES = {
    "Snakefile": _HERE / "Snakefile",
    "study.yaml": _HERE / "study.yaml",
    "config.schema.yaml": SHIPPED / "workflow/schemas/config.schema.yaml",
    "simulated_repertoires.csv": SHIPPED / "examples/simulated_repertoires.csv",
    "profiles/default/config.yaml": SHIPPED / "workflow/profiles/default/config.yaml",
    "slurm/config.yaml": SHIPPED / "cluster_profiles/slurm/config.yaml",
    "allocation/config.yaml": SHIPPED / "cluster_profiles/allocation/config.yaml",
    "local/config.yaml": SHIPPED / "cluster_profiles/local/config.yaml",
}


def write_study(folder: Path) -> None:
    """The folder may exist, with the user's table in it, but nothing is overwritten."""
    try:
        if taken := [name for name in STUDY_FILES if (folder / name).exists() or (folder / name).is_symlink()]:
            raise SongabcError(f"{folder} already holds {', '.join(taken)}. Nothing has been changed.")
        for name in STUDY_FILES:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
        for name, source in STUDY_FILES.items():
            (folder / name).write_bytes(source.read_bytes())
    except OSError as error:
        raise SongabcError(f"Cannot start a study in {folder}: {error.strerror}: {error.filename}.") from None
