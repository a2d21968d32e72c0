"""From lines of text to cells, and from cells to numbers."""

import csv
import math
import re
import unicodedata
from collections.abc import Iterable, Iterator

SPACES, WIDE_SPACES = " ", "  "  # cells that are set apart by two or more spaces may hold single ones
SEPARATORS = (",", ";", "\t", "|", SPACES, WIDE_SPACES)

_NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)([eEdD][-+]?\d+)?")  # Fortran writes 1D+00
_MAYBE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_SPREADSHEET_ERROR = re.compile(r"#([A-Z/0]+[!?]|N/A)")
_RULE = re.compile(r"(?=.*[-=_]{3})[-=_+:|,;\s]*|```\w*")


def rows(lines: Iterable[str], separator: str) -> Iterator[tuple[int, list[str]]]:
    """Each row's cells, and the number of its last line."""
    if separator == WIDE_SPACES:
        lines, separator = (re.sub(r"\s{2,}", "\t", line.strip()) for line in lines), "\t"
    elif separator == SPACES:
        lines = (line.replace("\t", " ").strip() for line in lines)
    reader = csv.reader((f"{line}\n" for line in lines), delimiter=separator, skipinitialspace=True)
    return ((reader.line_num, [cell.strip() for cell in cells]) for cells in reader)


def split(line: str, separator: str) -> list[str]:
    return next(rows([line], separator))[1]


def is_comment(line: str) -> bool:
    return line.lstrip().startswith("#") and not _SPREADSHEET_ERROR.match(line.lstrip())


def uncommented(line: str) -> str:
    return line.lstrip("# ")


def is_empty(line: str) -> bool:
    """Holds nothing but separators, or a rule such as -----."""
    return not line.strip(",;| \t") or bool(_RULE.fullmatch(line))


def _plain(cell: str) -> str:
    return cell if cell.isascii() else unicodedata.normalize("NFKC", cell).replace("−", "-")


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(_plain(cell)))


def separators_of(line: str) -> list[str]:
    """All of them, starting with the one that makes numbers of the largest share of this line's cells."""

    def share(separator: str) -> float:
        cells = [cell for cell in split(line, separator) if cell]
        return sum(map(is_number, cells)) / len(cells) if len(cells) > 1 else 0

    return sorted(SEPARATORS, key=share, reverse=True)


def decimal_mark(cells: Iterable[str], separator: str) -> str | None:
    """The mark that some number shows beyond doubt, or the one that the separator implies."""
    numbers = list(filter(_NUMBER.fullmatch, cells))
    marks = {mark for cell in numbers if not _MAYBE_THOUSANDS.fullmatch(cell) for mark in ".," if mark in cell}
    if len(marks) == 1:
        return marks.pop()
    return "." if separator != ";" and not any("," in cell for cell in numbers) else None


def number(cell: str, mark: str | None) -> float:
    """Raises a ValueError that goes on from "the cell is …"."""
    cell = _plain(cell)
    if not _NUMBER.fullmatch(cell) or not math.isfinite(
        value := float(cell.lower().replace("d", "e").replace(",", "."))
    ):
        raise ValueError("; allowed: a finite number, with no unit or thousands separator")
    if _MAYBE_THOUSANDS.fullmatch(cell) and not (mark and mark in cell):
        raise ValueError(
            ", and the file does not show whether that mark is decimal or separates thousands; use decimal points "
            "and no thousands separators"
        )
    return value
