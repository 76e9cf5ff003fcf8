"""Reading a column whose values can be read in more than one way, such as 01/02/2024 or 1.234."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Generic, TypeVar

from handrail.storage.errors import InputError
from handrail.tabular.cells import Cell, quoted

T = TypeVar("T")


@dataclass(frozen=True)
class Notation(Generic[T]):
    noun: str
    flag: str
    readings: Callable[[Cell], Mapping[str, T]]
    """What a cell means under each convention that it fits."""
    customary: Callable[[Cell], str | None] = lambda cell: None
    """The convention that a cell's spelling implies, when its column proves none."""

    def read(
        self, cells: Collection[tuple[int, Cell]], where: Callable[[int], str], chosen: str | None
    ) -> list[T]:
        """The values of (line, cell) pairs, in the convention that the user has `chosen`."""
        readings = [self.readings(cell) for _, cell in cells]
        fitting = {frozenset(reading) for reading in readings if reading}
        shared = frozenset.intersection(*fitting) if fitting else frozenset()
        values = []
        for (line, cell), reading in zip(cells, readings, strict=True):
            # In a column that mixes conventions, each value must be certain on its own.
            open_ways = [chosen] if chosen else shared or list(reading)
            meanings = {way: value for way, value in reading.items() if way in open_ways}
            distinct = set(meanings.values())
            if len(distinct) == 1:
                values.append(distinct.pop())
            elif shared and (way := self.customary(cell)) in meanings:
                values.append(meanings[way])
            else:
                raise InputError(f"{where(line)}: {quoted(cell)} {self._fault(meanings, chosen)}.")
        return values

    def _fault(self, meanings: Mapping[str, T], convention: str | None) -> str:
        if meanings:
            choices = (
                f"{str(value).removesuffix(' 00:00:00')} ({self.flag} {way})"
                for way, value in meanings.items()
            )
            return f"is ambiguous: it may be {' or '.join(choices)}"
        return f"is not {self.noun}" + (f" under {self.flag} {convention}" if convention else "")
