"""Ways to save rows, and to compare what was read with them."""

import csv
import io

import openpyxl
from support import EXAMPLE_TABLE

from songabc.models.culture.tables.repertoires import read_repertoires

HEADER, *ROWS = csv.reader(EXAMPLE_TABLE.read_text().splitlines())


def as_text(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def as_workbook(*sheets, hidden=()):
    book = openpyxl.Workbook(write_only=True)
    for number, rows in enumerate(sheets, 1):
        sheet = book.create_sheet(f"Sheet{number}")
        sheet.sheet_state = "hidden" if number in hidden else "visible"
        for row in rows:
            sheet.append(row)
    data = io.BytesIO()
    book.save(data)
    return data.getvalue()


def saved(folder, content):
    path = folder / 'the bird\'s "table" é.csv'
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def sharing(rows):
    """The birds of each type, by population: all that a table says, whatever its types are called."""
    singers = {}
    for population, bird, song_type in rows:
        singers.setdefault(population, {}).setdefault(song_type, set()).add(bird)
    return {population: sorted(map(sorted, types.values())) for population, types in singers.items()}


def sharing_in(path, columns=None):
    return sharing(
        (name, bird, song_type)
        for name, sample in read_repertoires(path, columns=columns).items()
        for bird, types in zip(sample.individuals, sample.repertoires.tolist(), strict=True)
        for song_type in types
        if song_type >= 0
    )
