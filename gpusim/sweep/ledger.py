"""The finished runs of a sweep, kept in step with its table and sidecar."""

import math
import warnings
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from gpusim.errors import GpusimError, about
from gpusim.files.output import check_output
from gpusim.files.table import StoredTable, Table, cell_text, read_table
from gpusim.sweep.plan import Plan, Result, Run
from gpusim.sweep.sidecar import devices_so_far, sidecar_path, write_sidecar

SPREADSHEET_ROUNDING = 1e-5  # relative: one may save as few as six digits


class Ledger:
    """Making one reads what an earlier attempt left. Nothing is written before the first row."""

    def __init__(self, plan: Plan, path: Path | None, *, overwrite: bool = False) -> None:
        self.plan, self._path = plan, path
        self._measures: dict[tuple[Any, ...], dict[str, float]] = {}
        self._devices: list[str] = []
        self._stored: StoredTable | None = None
        self._table: Table | None = None
        if path is None:
            return
        check_output(path, [".csv"])
        check_output(sidecar_path(path), [".json"])
        if path.exists() and path.stat().st_size and not overwrite:
            self._resume(path)

    @property
    def resumes(self) -> bool:
        return self._stored is not None

    def missing(self) -> list[Run]:
        return [run for run in self.plan.runs() if _key(run) not in self._measures]

    def rows(self) -> list[dict[str, Any]]:
        """In the grid's order, whatever the order in which they finished."""
        finished = (run for run in self.plan.runs() if _key(run) in self._measures)
        return [run | self._measures[_key(run)] for run in finished]

    def idle_axes(self) -> list[str]:
        """The varied parameters of the start on which no measure turned out to depend."""
        declared, idle = self.plan.preset.params.declared(), []
        for place, name in enumerate(self.plan.axes):
            others = [key[:place] + key[place + 1 :] for key in self._measures]
            outcomes = set(zip(others, map(repr, self._measures.values()), strict=True))
            if declared[name].restarts and len(outcomes) == len(set(others)) < len(others):
                idle.append(name)
        return idle

    def add(self, result: Result) -> None:
        is_new_device = result.device not in self._devices
        if is_new_device:
            self._devices.append(result.device)
            if len(self._devices) > 1:
                warnings.warn(
                    f"rows come from several devices ({'; '.join(self._devices)}), and a row "
                    "replays exactly only on its own",
                    stacklevel=1,
                )
        if self._path is not None:
            self._table = self._table or self._open_table(self._path)
            if is_new_device:
                write_sidecar(sidecar_path(self._path), self.plan, self._devices)
            self._table.add(result.run | result.measures)
        self._measures[_key(result.run)] = result.measures

    def _open_table(self, path: Path) -> Table:
        if self._stored is not None:
            return self._stored.reopen()
        # In this order, a kill never leaves one sweep's rows beside another's sidecar.
        with about(path):
            path.write_bytes(b"")
        write_sidecar(sidecar_path(path), self.plan, self._devices)
        return Table.create(path, self.plan.columns)

    def _resume(self, path: Path) -> None:
        with about(path):
            try:
                self._devices = devices_so_far(sidecar_path(path), self.plan)
            except GpusimError as refusal:
                advice = "choose another name, or add --overwrite to start afresh"
                raise GpusimError(f"{refusal}; {advice}") from None
            self._stored = read_table(path, self.plan.columns)
            readers = {name: _reader(name, values) for name, values in self.plan.keys.items()}
            for line, cells in self._stored.rows.items():
                with about(f"line {line}"):
                    key = tuple(read(cells[name]) for name, read in readers.items())
                    self._measures[key] = {
                        name: _measure(name, cells[name])
                        for name in self.plan.preset.model.measures
                    }
            with about("the last line"):  # it is about to go, so it must not be a user's remark
                for name, values in self.plan.keys.items():
                    cell = self._stored.cut_row.get(name, "")
                    if not any(cell_text(value).startswith(cell) for value in values):
                        readers[name](cell)


def _key(run: Run) -> tuple[Any, ...]:
    return tuple(run.values())


def _reader(name: str, values: list[Any]) -> Callable[[str], Any]:
    """From a cell to the one of `values` that it stands for, however a spreadsheet rewrote it."""
    by_text = {cell_text(value).lstrip("'").lower(): value for value in values}
    rounding = SPREADSHEET_ROUNDING if isinstance(values[0], float) else 0

    @cache
    def read(cell: str) -> Any:
        if (text := cell.lstrip("'").lower()) in by_text:
            return by_text[text]
        try:
            number = float(cell)
            near = [value for value in values if value == number]
            (value,) = near or [v for v in values if math.isclose(v, number, rel_tol=rounding)]
        except (ValueError, TypeError):
            raise GpusimError(f"{name} is {cell!r}, which is not a value of this sweep") from None
        return value

    return read


def _measure(name: str, cell: str) -> float:
    try:
        return float(cell)
    except ValueError:
        raise GpusimError(
            f"{name} is {cell!r}, which is no number; delete the row to have it run again"
        ) from None
