"""Prints figures as they arrive: each driver's value, and its ratio to the first driver's."""

from collections.abc import Callable, Mapping, Sequence
from statistics import fmean, geometric_mean

Figures = dict[str, float]

NAME_WIDTH = 36


def number(value: float) -> str:
    whole = value >= 100 or value == 0
    return f"{value:.0f}" if whole else f"{value:.3g}" if value >= 1 else f"{value:.2f}"


class Table:
    def __init__(self, title: str, drivers: Sequence[str], measures: Sequence[str]) -> None:
        self.title, self.drivers, self.measures = title, drivers, measures
        # For each row, the values of each driver that ran it.
        self.rows: dict[str, dict[str, list[float]]] = {}
        self.summarised = False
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

    def common_rows(self) -> list[str]:
        return [name for name, row in self.rows.items() if len(row) == len(self.drivers)]

    def mean(self, measure: int, driver: str, names: Sequence[str]) -> str:
        """Geometric, but for a measure that is often zero."""
        if not names or any(driver not in self.rows[name] for name in names):
            return "failed"
        values = [self.rows[name][driver][measure] for name in names]
        return number(geometric_mean(values) if all(values) else fmean(values))

    def summarise(self) -> None:
        self.summarised, names = True, self.common_rows()
        self.ratio_line(f"geometric mean of the {len(names)} that all ran", names,
                        lambda measure, driver: self.mean(measure, driver, names), geometric_mean)
        self.ratio_line("worst", list(self.rows), lambda _, driver: "", min)
