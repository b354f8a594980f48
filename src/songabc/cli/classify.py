import sys
from argparse import Namespace
from pathlib import Path

from songabc import checks
from songabc.errors import SongabcError
from songabc.store.atomic import replacing
from songabc.store.pages import Page
from songabc.syllables.clustering import Clustering, cluster
from songabc.syllables.pairs import Pairs, usable_cores
from songabc.syllables.points import Contours
from songabc.syllables.settings import Settings, parse_settings
from songabc.syllables.tables.dissimilarities import write_matrix
from songabc.syllables.tables.exemplars import write_repertoires
from songabc.syllables.tables.measurements import Measurements, read_measurements

OPTIONS = ("types", "linkage", "labels", "birds")
MAX_THREADS = 1024
PAGE = "types.html"


def run(arguments: Namespace) -> None:
    settings = _settings(arguments)
    threads = usable_cores() if arguments.threads is None else arguments.threads
    threads = checks.whole_number(threads, "--threads", 1, MAX_THREADS)
    _check_destinations(arguments, settings)
    found = read_measurements(arguments.file, settings)
    if isinstance(condensed := found.values, Contours):
        pairs = Pairs(condensed, settings.comparison)
        if len(pairs.parts) > 1:
            print(f"Comparing {len(pairs):,} pairs of syllables. Threads: {threads}.", file=sys.stderr)
        condensed = pairs.between_exemplars(pairs.compare_all(threads))
    clustering = cluster(condensed, settings.linkage, settings.types)
    print(found.describe(settings, clustering), file=sys.stderr)
    try:
        if arguments.matrix:
            with replacing(arguments.matrix) as temporary, temporary.open("w", encoding="utf-8", newline="") as file:
                write_matrix(file, found.exemplars, condensed)
        if arguments.pictures:
            _draw(arguments, found, settings, clustering)
    except OSError as error:
        raise SongabcError(f"Cannot write the matrix or the pictures: {error}.") from None
    write_repertoires(sys.stdout, found.exemplars, clustering.types)


def _settings(arguments: Namespace) -> Settings:
    written = {name: getattr(arguments, name) for name in OPTIONS if getattr(arguments, name) is not None}
    for assignment in arguments.set:
        name, equals, value = assignment.partition("=")
        if not equals or name in written:
            raise SongabcError(f"--set takes NAME=VALUE, and each setting only once, not {assignment!r}.")
        written[name] = value
    return parse_settings(written)


def _check_destinations(arguments: Namespace, settings: Settings) -> None:
    """Before the long work, and so that none of the user's own files is lost."""
    if matrix := arguments.matrix:
        inputs = [Path(path).resolve() for path in (arguments.file, settings.birds) if path]
        if matrix.resolve() in inputs or (matrix.exists() and not matrix.is_file()):
            raise SongabcError(f"--matrix cannot be {matrix}. Name a file of its own.")
    if (folder := arguments.pictures) and folder.exists() and not folder.is_dir():
        raise SongabcError(f"--pictures takes a folder, and {folder} is a file.")
    if folder:
        page = Page(folder.resolve() / PAGE)
        page.check_free()
        if matrix and (matrix.resolve() in (page.path, page.folder) or matrix.resolve().parent == page.folder):
            raise SongabcError(f"--matrix cannot be {matrix}, where the pictures go. Name a file of its own.")


def _draw(arguments: Namespace, found: Measurements, settings: Settings, clustering: Clustering) -> None:
    from songabc.syllables.steps import write_types_page

    page = Page(arguments.pictures / PAGE)
    write_types_page(page, arguments.file, found, settings, clustering)
    print(f"Pictures: {page.path}", file=sys.stderr)
