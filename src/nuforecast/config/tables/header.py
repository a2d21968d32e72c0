"""Where a text table's data start, what separates its cells, and what its columns are called."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace

from nuforecast.config.tables import cells
from nuforecast.config.tables.cells import SEPARATORS, is_comment, is_empty, is_number, split, uncommented
from nuforecast.config.tables.columns import Kind, column_key, names
from nuforecast.config.tables.matching import Request, Title, Use
from nuforecast.errors import InputError

SEARCHED_LINES = 200


@dataclass(frozen=True)
class Header:
    titles: list[Title]  # empty ones, if the file has none
    separator: str  # of the data
    line: int  # the index of the titles' line, or else of the first row
    start: int  # the index of the first line after it and its row of units


def find_header(name: str, lines: list[str], request: Request, skipped: int) -> tuple[Header, list[Use]]:
    """`lines` are the first of the file called `name`, after so many `skipped` ones."""
    header = _by_position(name, lines, request) if request.by_position else _by_titles(name, lines, request, skipped)
    placed = replace(header, line=skipped + header.line, start=skipped + header.start)
    uses = request.uses(header.titles, f"{name}, line {placed.line + 1}")
    for index, row in _uncommented_rows(lines[: header.line], header.separator):
        if len(row) == len(header.titles) and all(is_number(row[u.position]) for u in uses if not u.column.text):
            raise InputError(
                f"{name}, line {skipped + index + 1}: a row of data stands above the header, on line {placed.line + 1}"
            )
    return placed, uses


def _uncommented_rows(lines: list[str], separator: str) -> Iterator[tuple[int, list[str]]]:
    return ((i, split(line, separator)) for i, line in enumerate(lines) if not is_comment(line) and not is_empty(line))


def _next_line(lines: list[str], start: int) -> int | None:
    return next((i for i in range(start, len(lines)) if not is_empty(uncommented(lines[i]))), None)


def _are_units(row: list[str], kind: Kind) -> bool:
    """As in `(MeV) 12h 450d`, or `,GW,km`."""
    units = {unit for column in kind.columns for unit in column.units if unit}
    stated = [column_key(cell) in units for cell in row]
    return any(stated) and not any(map(is_number, row))


def _header_at(lines: list[str], index: int, separator: str, kind: Kind) -> Header:
    titles, below, start = split(uncommented(lines[index]), separator), [], index + 1
    if (following := _next_line(lines, start)) is not None:
        row = split(uncommented(lines[following]), separator)
        # Between spaces, a row with fewer cells does not show which column each belongs to.
        aligned = len(row) == len(titles) or (len(row) < len(titles) and separator.strip(" "))
        if aligned and is_comment(lines[following]) <= is_comment(lines[index]) and _are_units(row, kind):
            below, start = row, following + 1
    # NumPy leaves the header as it was typed, whatever separates the data.
    if is_comment(lines[index]) and (first := _next_line(lines, start)) is not None:
        options = cells.separators_of(lines[first])
        separator = next((s for s in options if len(split(lines[first], s)) == len(titles)), separator)
    return Header(
        [Title(*pair) for pair in itertools.zip_longest(titles, below, fillvalue="")], separator, index, start
    )


def _headers(lines: list[str], end: int, kind: Kind) -> Iterator[Header]:
    """Each way to take a line as the header. A comment is one, as NumPy writes it, only if the data come next."""
    for index, separator in itertools.product(range(end), SEPARATORS):
        if is_empty(uncommented(lines[index])):
            continue
        header = _header_at(lines, index, separator, kind)
        first = _next_line(lines, header.start)
        data = "" if first is None or is_comment(lines[first]) else lines[first]
        if not is_comment(lines[index]) or any(map(is_number, split(data, header.separator))):
            yield header


def _by_titles(name: str, lines: list[str], request: Request, skipped: int) -> Header:
    for header in _headers(lines, len(lines), request.kind):
        if request.fits(header.titles):
            return header
    likeliest = _above(lines, _first_row(lines), request)
    # A comment that names none of our columns is more likely prose.
    if likeliest and (request.recognised(likeliest.titles) or not is_comment(lines[likeliest.line])):
        raise InputError(f"{name}, line {skipped + likeliest.line + 1}: {request.misfit(likeliest.titles)}")
    raise InputError(
        f"{name}: no header row with the columns {request.choices}. If it has none, name them in order, as in "
        f"columns: [{names(min(request.layouts, key=len))}], with null for one to skip"
    )


def _first_row(lines: list[str]) -> int:
    """The first line that looks like data, in a file whose header is not understood."""
    for index, line in enumerate(lines):
        row = [] if is_comment(line) else split(line, cells.separators_of(line)[0])
        if sum(map(is_number, row)) >= max(2, len(row) / 3):
            return index
    return len(lines)


def _above(lines: list[str], first: int, request: Request) -> Header | None:
    """The likeliest header of the data that start at `first`: it is as wide, and names the most of our columns."""

    def merit(header: Header) -> tuple[bool, int, int, int]:
        row = split(lines[first], header.separator) if first < len(lines) else []
        as_wide = len(row) == len(header.titles) > 1 and any(map(is_number, row))
        return as_wide, 0 if request.by_position else len(request.recognised(header.titles)), header.start, -header.line

    best = max(_headers(lines, first, request.kind), key=merit, default=None)
    return best if best and any(merit(best)[:2]) else None


def _by_position(name: str, lines: list[str], request: Request) -> Header:
    places = {column: told.place for column, told in request.told.items() if isinstance(told.place, int)}
    width = max(places.values()) + 1
    numeric = [place for column, place in places.items() if not column.text]
    required = [place for column, place in places.items() if not (column.text or column.blanks)]
    for index, line in enumerate(lines):
        for separator in () if is_comment(line) else cells.separators_of(line):
            row = split(line, separator)
            if len(row) < width or not all(is_number(row[i]) for i in required):
                continue
            # A damaged first row must be refused with its line, not passed over as a title.
            damaged = (
                i
                for i, above in _uncommented_rows(lines[:index], separator)
                if (len(above) == len(row) and any(is_number(above[i]) for i in numeric)) or is_number(above[0])
            )
            first = next(damaged, index)
            header = _above(lines, first, request)
            if header and len(header.titles) == len(row) and all(header.titles[i].text for i in numeric):
                return Header(header.titles, separator, header.line, first)
            return Header([Title("")] * len(row), separator, first, first)
    raise InputError(f"{name}: no row has the {width} cells that columns lists, with numbers where it names them")
