"""The one reader of users' tables: any common separator, decimal commas, titles, comments and empty rows."""

import csv
import math
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import SupportsIndex

import numpy as np

from nuforecast.arrays import Array
from nuforecast.config import limits
from nuforecast.config.files import read_text
from nuforecast.config.suggest import suggestion
from nuforecast.errors import InputError

_SEPARATORS = ",;\t| "
_HEADER_SEARCH_LINES = 200
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
_SPREADSHEET_ERROR = re.compile(r"#([A-Z/0]+[!?]|N/A)")
_MAYBE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")


def column_key(title: str) -> str:
    """`Power (GW)` and `power_gw` are one column."""
    return re.sub(r"[\W_]+", "_", title.lower()).strip("_")


def _rows(lines: Iterable[str], separator: str) -> Iterator[tuple[int, list[str]]]:
    """Each row's cells, and the number of its last line."""
    tidied = (line.replace("\t", " ").strip() if separator == " " else line for line in lines)
    reader = csv.reader((f"{line}\n" for line in tidied), delimiter=separator, skipinitialspace=True)
    return ((reader.line_num, [cell.strip() for cell in cells]) for cells in reader)


@dataclass(frozen=True)
class TextTable:
    path: Path
    columns: dict[str, list[str]]
    lines: list[int]
    separator: str

    def where(self, row: SupportsIndex) -> str:
        return f"{self.path}, line {self.lines[row]}"

    def _decimal_mark(self) -> str | None:
        """The mark that some number shows beyond doubt, or the one that the separator implies."""
        numbers = [cell for column in self.columns.values() for cell in column if _NUMBER.fullmatch(cell)]
        marks = {mark for cell in numbers if not _MAYBE_THOUSANDS.fullmatch(cell) for mark in ".," if mark in cell}
        if len(marks) == 1:
            return marks.pop()
        commas = any("," in cell for cell in numbers)
        return "." if not commas and self.separator != ";" else None

    def numbers(self, name: str, blank: float | None = None) -> Array:
        """A column of finite numbers. Empty cells are an error unless `blank` stands in for them."""
        mark, values = self._decimal_mark(), []
        for row, cell in enumerate(self.columns[name]):
            cell = unicodedata.normalize("NFKC", cell).replace("−", "-")
            if not cell and blank is not None:
                values.append(blank)
                continue
            if not _NUMBER.fullmatch(cell) or not math.isfinite(value := float(cell.replace(",", "."))):
                raise InputError(
                    f"{self.where(row)}: {name} is '{cell}'; allowed: a finite number, with no unit or "
                    "thousands separator"
                )
            if _MAYBE_THOUSANDS.fullmatch(cell) and not (mark and mark in cell):
                raise InputError(
                    f"{self.where(row)}: {name} is '{cell}', and the file does not show whether that mark is "
                    "decimal or separates thousands; use decimal points and no thousands separators"
                )
            values.append(value)
        return np.array(values)


def _find_header(path: Path, lines: list[str], layouts: Sequence[Sequence[str]]) -> tuple[int, str, list[str]]:
    best: tuple[float, int, list[str], Sequence[str]] = (0, 0, [], layouts[0])
    for index, line in enumerate(lines[:_HEADER_SEARCH_LINES]):
        for separator in _SEPARATORS:
            names = [column_key(cell) for cell in next(_rows([line.lstrip("# ")], separator))[1]]
            for layout in layouts:
                found = len(set(layout) & set(names))
                # A comment is the header, as NumPy writes it, only if the data come next.
                if found == len(layout) and not (line.startswith("#") and _only_describes(lines[index + 1 :])):
                    return index, separator, names
                if best[0] < found / len(layout) < 1:
                    best = (found / len(layout), index, names, layout)
    share, index, names, layout = best
    if share:
        missing = next(name for name in layout if name not in names)
        near = suggestion(missing, [name for name in names if name not in layout]).replace("Allowed:", "Other columns:")
        raise InputError(f"{path}, line {index + 1}: the column {missing} is missing. {near}")
    raise InputError(f"{path}: no header row with the columns {' or '.join(', '.join(layout) for layout in layouts)}")


def _only_describes(following: list[str]) -> bool:
    line = next((line for line in following if line.strip()), "#")
    return line.startswith("#") or not any(_NUMBER.fullmatch(cell) for cell in re.split(r"[,;|\s]+", line))


def read_table(path: Path, *layouts: Sequence[str], text: str | None = None) -> TextTable:
    """The table under the first row that names every column of one of the `layouts`; from `text`, if given."""
    lines = (read_text(path) if text is None else text).split("\n")
    try:
        start, separator, names = _find_header(path, lines, layouts)
        numbered = enumerate(lines[start + 1 :], start + 2)
        body = ["" if _is_comment(line, f"{path}, line {number}") else line for number, line in numbered]
        rows = {start + 1 + number: cells for number, cells in _rows(body, separator) if any(cells)}
    except csv.Error as error:
        raise InputError(f"{path}: not a table: {error}") from None
    if not 1 <= len(rows) <= limits.TABLE_ROWS:
        raise InputError(f"{path} has {len(rows):,} rows of data; allowed: 1 to {limits.TABLE_ROWS:,}")
    for name in names:
        if name and names.count(name) > 1:
            raise InputError(f"{path}, line {start + 1}: the column {name} is repeated")
    width = max(i for i, name in enumerate(names) if name) + 1
    for number, cells in rows.items():
        if any(cells[width:]) or (separator == " " and len(cells) < width):
            hint = "; with decimal commas, separate the columns by semicolons" if separator == "," else ""
            raise InputError(f"{path}, line {number}: {len(cells)} cells under a header of {width}{hint}")
        cells += [""] * (width - len(cells))
    columns = {name: [cells[i] for cells in rows.values()] for i, name in enumerate(names) if name}
    return TextTable(path, columns, list(rows), separator)


def _is_comment(line: str, where: str) -> bool:
    if re.match(r"\s*#\d+\s*[,;\t|]", line):
        raise InputError(
            f"{where}: is this a comment, or a row whose name starts with #? Put a space after the #, or quote the name"
        )
    return line.lstrip().startswith("#") and not _SPREADSHEET_ERROR.match(line.lstrip())
