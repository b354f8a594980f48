import sys
from argparse import Namespace

from songabc import checks
from songabc.cli.columns import parse_columns
from songabc.errors import SongabcError
from songabc.models.culture.geography import Geography, MantelRow, locate
from songabc.models.culture.tables.repertoires import read_repertoires
from songabc.store.atomic import replacing
from songabc.tables.writing import write_csv


def run(arguments: Namespace) -> None:
    permutations = checks.whole_number(arguments.permutations, "--permutations", 1, 10**7)
    seed = checks.whole_number(arguments.seed, "--seed", 0, 2**53 - 1)
    samples = read_repertoires(arguments.table, coordinates=True, columns=parse_columns(arguments.columns))
    names = dict.fromkeys(arguments.population or samples)
    chosen = [samples[checks.known(name, samples, "population")] for name in names]
    print(*(sample.describe() for sample in chosen), sep="\n", file=sys.stderr)
    geography = locate(chosen)
    if arguments.sharing or arguments.figure:
        _save_sharing(geography, arguments)
    write_csv(sys.stdout, MantelRow._fields, geography.mantel_tests(permutations, seed))


def _save_sharing(geography: Geography, arguments: Namespace) -> None:
    from songabc.models.culture.report.geography import sharing_plot, sharing_table
    from songabc.report.drawing import house_style  # matplotlib is slow to import
    from songabc.report.page import save

    if any(path and path.exists() and path.samefile(arguments.table) for path in (arguments.sharing, arguments.figure)):
        raise SongabcError(f"That would overwrite the table {arguments.table}. Name another file.")
    rows = geography.sharing_by_distance()
    try:
        for path, part in ((arguments.sharing, sharing_table), (arguments.figure, sharing_plot)):
            if path:
                with house_style(), replacing(path) as temporary:
                    save(part(rows), temporary)
    except OSError as error:
        raise SongabcError(f"Cannot write {error.filename2 or error.filename}: {error.strerror}.") from None
