"""Which of a file's columns are which of ours, by their titles and by what the user has said."""

import difflib
import reprlib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self, TypeAlias

from nuforecast.config.suggest import suggestion
from nuforecast.config.tables.columns import Column, Kind, Layout, column_key, names
from nuforecast.errors import InputError

Columns: TypeAlias = Mapping[str, str | None] | Sequence[str | None]  # ours: theirs; or ours, by position

_MOST_LISTED = 20


class Title(NamedTuple):
    text: str
    below: str = ""  # its cell in a row of units

    def __str__(self) -> str:
        return f"{self.text} {self.below}".strip()


class Use(NamedTuple):
    column: Column
    position: int
    unit: str


class Told(NamedTuple):
    unit: str
    place: str | int | None  # a title, a position, or nowhere


def _listed(titles: Sequence[Title]) -> str:
    shown = [f"'{title!s:.60}'" for title in titles if str(title)]
    return ", ".join(shown[:_MOST_LISTED]) + (", …" if len(shown) > _MOST_LISTED else "")


@dataclass(frozen=True)
class Request:
    """A kind of table, and the user's `columns`."""

    kind: Kind
    told: dict[Column, Told]
    has_columns: bool
    by_position: bool

    @classmethod
    def of(cls, kind: Kind, columns: Any) -> Self:
        by_position = isinstance(columns, list | tuple)
        entries: list[tuple[Any, str | int | None]]
        if by_position:
            entries = [(name, position) for position, name in enumerate(columns) if name is not None]
        elif columns is None or isinstance(columns, Mapping):
            entries = [(name, None if title is None else str(title)) for name, title in (columns or {}).items()]
        else:
            raise InputError(
                f"columns: got {reprlib.repr(columns)}; allowed: a list of our names in the file's order, or a "
                "mapping from our names to its titles"
            )
        told: dict[Column, Told] = {}
        for name, place in entries:
            key = column_key(str(name))
            if any(key in column.spellings for column in kind.unusable):
                if place is not None:
                    raise InputError(f"columns: {key} cannot be used, only ignored, with null")
                continue
            column = next((column for column in kind.columns if key in column.spellings), None)
            if column is None:
                order = "" if by_position else ". Write ours: theirs"
                known = [column.name for column in kind.columns]
                raise InputError(f"columns: this table has no column '{name}'. {suggestion(str(name), known)}{order}")
            if column in told:
                raise InputError(f"columns: {column.name} is named twice")
            told[column] = Told(column.spellings[key], place)
        request = cls(kind, told, columns is not None, by_position)
        if by_position and not request.layout(told):
            lacking = next(column for column in request._nearest(told) if column not in told)
            raise InputError(f"columns: {lacking.name} is missing; allowed: {request.choices}")
        return request

    @property
    def layouts(self) -> list[Layout]:
        """Those that use the most of what the user has named."""
        named = {column for column, told in self.told.items() if told.place is not None}
        most = max(len(named.intersection(layout)) for layout in self.kind.layouts)
        return [layout for layout in self.kind.layouts if len(named.intersection(layout)) == most]

    @property
    def choices(self) -> str:
        return "; or ".join(names(layout) for layout in sorted(self.layouts, key=len))

    def layout(self, found: Collection[Column]) -> Layout | None:
        return next((layout for layout in self.layouts if all(column in found for column in layout)), None)

    def _nearest(self, found: Collection[Column]) -> Layout:
        return max(self.layouts, key=lambda layout: (sum(column in found for column in layout), -len(layout)))

    def found(self, titles: Sequence[Title]) -> dict[Column, list[int]]:
        """The positions that answer to each of our columns."""
        keys = [(column_key(str(title)), column_key(title.text)) for title in titles]
        places: dict[Column, list[int]] = {}
        for column, (_, place) in self.told.items():
            if isinstance(place, int):
                places[column] = [place]
            elif place:
                exact = [i for i, title in enumerate(titles) if place in (str(title), title.text)]
                places[column] = exact or [i for i, own in enumerate(keys) if column_key(place) in own]
        taken = {i for positions in places.values() for i in positions}
        free = [] if self.by_position else [(i, own) for i, own in enumerate(keys) if i not in taken]
        for column in self.kind.columns:
            if column not in self.told:
                ours = [i for i, own in free if column.name in own]
                places[column] = ours or [i for i, own in free if any(_names(column, key) for key in own)]
        return {column: positions for column, positions in places.items() if positions}

    def _absent(self, found: Collection[Column]) -> list[str]:
        return [str(told.place) for column, told in self.told.items() if told.place and column not in found]

    def recognised(self, titles: Sequence[Title]) -> set[Column]:
        """Those that are found, and those that lack only a unit."""
        keys = {column_key(title.text) for title in titles}
        return {*self.found(titles), *(column for column in self.kind.columns if keys & column.spellings.keys())}

    def fits(self, titles: Sequence[Title]) -> bool:
        found = self.found(titles)
        return bool(self.layout(found)) and not self._absent(found)

    def misfit(self, titles: Sequence[Title]) -> str:
        """Why these titles do not fit."""
        found = self.found(titles)
        if absent := self._absent(found):
            return f"columns names '{absent[0]}', but the titles are {_listed(titles)}"
        lacking = [column for column in self._nearest(self.recognised(titles)) if column not in found]
        hint = next(filter(None, (hint_for(title, lacking) for title in titles)), "")
        return (
            f"the column {lacking[0].name} is missing. {hint}The titles are {_listed(titles)}; allowed: "
            f"{self.choices}. Say which is which with columns: {{{lacking[0].name}: TITLE}}, or list them in order"
        )

    def uses(self, titles: Sequence[Title], where: str) -> list[Use]:
        """The layout's columns and then the optional ones, for titles that fit."""
        found = self.found(titles)
        uses: list[Use] = []
        for column in (*(self.layout(found) or ()), *(column for column in self.kind.optional if column in found)):
            position, *others = found[column]
            if others:
                twins = _listed([titles[i] for i in found[column]])
                raise InputError(f"{where}: the column {column.name} is repeated ({twins}); choose one with columns")
            if twin := next((use.column for use in uses if use.position == position), None):
                raise InputError(f"{where}: '{titles[position]}' cannot be both {twin.name} and {column.name}")
            uses.append(Use(column, position, self._unit(column, titles[position], where)))
        return uses

    def _unit(self, column: Column, title: Title, where: str) -> str:
        if column in self.told:
            stated = [self.told[column].unit, column.unit_in(title.text), column.unit_in(title.below)]
        else:
            stated = [column.spellings.get(column_key(title.text), ""), column.unit_in(title.below)]
            if (
                len(column.units) > 1
                and title.below.startswith(("(", "["))
                and column_key(title.below)
                and not stated[1]
            ):
                raise InputError(f"{where}: the unit of '{title}' is unknown; name it in columns as {column.examples}")
        unit, *others = [unit for unit in stated if unit] or [""]
        if unit not in column.units:
            raise InputError(f"{where}: {column.named('')} has no unit; name it in columns as {column.examples}")
        if other := next((other for other in others if column.units[other] != column.units[unit]), None):
            raise InputError(
                f"{where}: '{title}' would be read as {column.named(unit)}, but the file says {column.named(other)}"
            )
        return unit


def _names(column: Column, key: str) -> bool:
    """Whether a title names the column, with a unit if it needs one."""
    return column.spellings.get(key) in column.units


def hint_for(title: Title, candidates: Sequence[Column]) -> str:
    """A sentence, if the title is one of these columns without its unit, or misspelt."""
    key = column_key(title.text)
    for column in candidates:
        stem = column.named("")
        if key in column.spellings or (len(column.units) > 1 and key.startswith(f"{stem}_")):
            return f"'{title}' names no unit that we know: is it {column.examples}? "
    spelt = {column.named(unit): column for column in candidates for unit in column.units}
    # Only a slip of the pen: u233 is not u235.
    alike = [name for name in spelt if _digits(name) == _digits(key)]
    near = difflib.get_close_matches(key, alike, n=1, cutoff=0.85)
    return f"Did you mean '{near[0]}' for '{title}'? " if near else ""


def _digits(name: str) -> list[str]:
    return [letter for letter in name if letter.isdigit()]
