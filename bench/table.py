"""Prints figures as they arrive: each driver's value, and its ratio to the first driver's."""

from collections.abc import Callable, Mapping, Sequence
from statistics import geometric_mean

Figures = dict[str, float]

NAME_WIDTH = 36


def number(value: float) -> str:
    return f"{value:.0f}" if value >= 100 else f"{value:.3g}" if value >= 1 else f"{value:.2f}"


class Table:
    def __init__(self, title: str, drivers: Sequence[str], measures: Sequence[str]) -> None:
        self.title, self.drivers, self.measures = title, drivers, measures
        # For each row, the values of each driver that ran it.
        self.rows: dict[str, dict[str, list[float]]] = {}
        print(f"\n{title}")
        self.line("", lambda _, driver: driver, lambda _, driver: "ratio")
        if any(measures):
            self.line("", lambda measure, _: measures[measure], lambda measure, _: "")

    def line(self, name: str, value: Callable[[int, str], str],
             ratio: Callable[[int, str], str]) -> None:
        text = f"  {name:{NAME_WIDTH}}"
        for measure in range(len(self.measures)):
            for driver in self.drivers:
                text += value(measure, driver).rjust(max(len(driver), 7) + 2)
                if driver != self.drivers[0]:
                    text += ratio(measure, driver).rjust(8)
            text += "  "
        print(text.rstrip(), flush=True)

    def ratios(self, measure: int, driver: str, names: Sequence[str]) -> list[float]:
        """Above 1 where the first driver does better. Only rows that both ran have one."""
        rows, first = [self.rows[name] for name in names], self.drivers[0]
        return [row[driver][measure] / row[first][measure] for row in rows
                if driver in row and first in row and row[first][measure] and row[driver][measure]]

    def ratio_line(self, title: str, names: Sequence[str], value: Callable[[int, str], str],
                   combine: Callable[[list[float]], float]) -> None:
        def ratio(measure: int, driver: str) -> str:
            ratios = self.ratios(measure, driver, names)
            return f"{number(combine(ratios))}x" if ratios else "-"
        self.line(title, value, ratio)

    def add(self, name: str, figures: Mapping[str, Figures],
            *measures: Callable[[Figures], float]) -> None:
        row = self.rows[name] = {driver: [measure(own) for measure in measures]
                                 for driver, own in figures.items() if own}
        self.ratio_line(name, [name], lambda m, d: number(row[d][m]) if d in row else "failed", min)

    def summarise(self) -> None:
        names = [name for name, row in self.rows.items() if len(row) == len(self.drivers)]

        def mean(measure: int, driver: str) -> str:
            values = [self.rows[name][driver][measure] for name in names]
            return number(geometric_mean(values)) if values and all(values) else "-"
        self.ratio_line(f"geometric mean of the {len(names)} that all ran", names, mean,
                        geometric_mean)
        self.ratio_line("worst", names, lambda _, driver: "", min)
