"""What a step can reach in Python besides its parameters, and whether any of that has changed.

A kernel holds the values that `step` read when it was traced, while the reference calls it anew
for each step. They agree only as long as those values stay the same.
"""

import dis
import inspect
import random
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property, partial
from itertools import pairwise
from types import CodeType, FunctionType
from typing import Any, NamedTuple

import numpy as np

from gpusim.model.fingerprint import PLAIN, fingerprint, is_own
from gpusim.rules.mistakes import SourceLine, mistake

GENERATORS = np.random.Generator, np.random.RandomState, random.Random
# Names by which code can get numbers that no seed of ours fixes, and that leave no state behind.
UNSEEDED = {"default_rng", "RandomState", "Random", "SystemRandom", "secrets", "urandom", "uuid4"}
UNSEEDED |= {"time_ns", "perf_counter", "monotonic", "now"}


def random_state(*generators: Any) -> str:
    """Describe the state of those generators, or else of the two that are global."""

    def state_of(generator: Any) -> Any:
        if isinstance(generator, np.random.Generator):
            return generator.bit_generator.state
        if hasattr(generator, "get_state"):
            _, words, *rest = generator.get_state()
            return words[:4].tolist(), rest
        return type(generator) is random.SystemRandom or hash(generator.getstate())

    return repr(list(map(state_of, generators or (np.random, random))))


class _Variable(NamedTuple):
    name: str
    read: Callable[[], Any]
    value: Any  # when the rule was made
    digest: str  # of that value's contents, if those can change


class Reach:
    """The code that some methods of a class can call, and the variables that it reads."""

    def __init__(self, cls: type, methods: Iterable[Callable[..., Any]]) -> None:
        self._cls, self._variables = cls, list[_Variable]()
        self._instructions: list[tuple[CodeType, dis.Instruction]] = []
        functions = [inspect.unwrap(method) for method in methods]
        own_globals = [function.__globals__ for function in functions]
        for function in functions:
            for name, read in self._variables_of(function):
                value = read()
                if not isinstance(value, PLAIN) and not callable(value):
                    digest = "" if inspect.ismodule(value) else _digest(value)
                    self._variables.append(_Variable(name, read, value, digest))
                    continue
                self._variables.append(_Variable(name, read, value, ""))
                called = inspect.unwrap(getattr(value, "__func__", value))
                if isinstance(called, FunctionType) and called not in functions:
                    is_beside = any(called.__globals__ is space for space in own_globals)
                    functions += [called] if is_beside or is_own(called.__globals__) else []

    @cached_property
    def attributes(self) -> set[str]:
        """The names that its code writes after a dot."""
        return {op.argval for _, op in self._instructions if op.opname == "LOAD_ATTR"}

    @cached_property
    def words(self) -> set[str]:
        """The strings that its code holds, the names of keyword arguments among them."""
        constants = [constant for code in self._codes for constant in code.co_consts]
        listed = [item for each in constants if isinstance(each, tuple) for item in each]
        return {word for word in constants + listed if isinstance(word, str)}

    @cached_property
    def generators(self) -> list[str]:
        return [each.name for each in self._variables if isinstance(each.value, GENERATORS)]

    @cached_property
    def may_draw_unseeded(self) -> bool:
        return any(UNSEEDED & {*code.co_names} for code in self._codes)

    @cached_property
    def has_objects(self) -> bool:
        """Whether it reads anything that may keep a state which can't be seen from here."""
        values = (each.value for each in self._variables)
        return not all(
            isinstance(value, (*PLAIN, FunctionType, type(np)))
            and getattr(value, "__name__", "") != "time"
            for value in values
        )

    def has_drawn(self) -> bool:
        return any(self._has_changed(v) for v in self._variables if v.name in self.generators)

    def require_unchanged(self) -> None:
        for variable in self._variables:
            if variable.name not in self.generators and self._has_changed(variable):
                raise mistake(
                    self.line_naming(variable.name) or SourceLine("", 0),
                    f"{variable.name} has changed since the run was opened, and no kernel or "
                    "replay can follow that; make it a Param or an array, or call "
                    "sim.set(model=...)",
                )

    def line_naming(self, *names: str) -> SourceLine | None:
        """Find the first line that has one of those names, other than as a method of `me`."""
        earlier = None
        for code, op in self._instructions:
            if op.argval in names and earlier not in ("me", "near", "here") and op.positions:
                return SourceLine(code.co_filename, op.positions.lineno or code.co_firstlineno)
            earlier = op.argval
        return None

    @property
    def _codes(self) -> set[CodeType]:
        return {code for code, _ in self._instructions}

    @staticmethod
    def _has_changed(variable: _Variable) -> bool:
        now = variable.read()
        if variable.digest:
            return _digest(now) != variable.digest
        return now is not variable.value and not (isinstance(now, PLAIN) and now == variable.value)

    def _variables_of(self, function: Any) -> Iterator[tuple[str, Callable[[], Any]]]:
        """List the globals, enclosing variables and attributes that a function names."""
        codes = [function.__code__]
        for code in codes:
            codes += [inner for inner in code.co_consts if isinstance(inner, CodeType)]
        instructions = [(code, op) for code in codes for op in dis.get_instructions(code)]
        self._instructions += instructions
        names = {name for code in codes for name in code.co_names}
        # A list that is only appended to, as a log is, has no effect on a step.
        pairs = pairwise(op for _, op in instructions)
        read = [op for op, following in pairs if following.argval != "append"]
        loaded = {op.argval for op in read if op.opname == "LOAD_GLOBAL"}
        enclosed = {op.argval for op in read if op.opname == "LOAD_DEREF"}
        spaces: list[tuple[Mapping[str, Any], set[str]]] = [(function.__globals__, loaded)]
        spaces += [(vars(base), names) for base in self._cls.__mro__[:-1]]
        for space, wanted in spaces:
            for name in sorted(wanted & space.keys()):
                if type(value := space[name]).__module__.startswith("gpusim."):
                    continue  # a declaration
                if isinstance(value, property | staticmethod | classmethod):
                    holder = "fget" if isinstance(value, property) else "__func__"
                    yield name, partial(getattr, value, holder)
                    continue
                yield name, partial(space.get, name)
                is_new = inspect.ismodule(value) and all(vars(value) is not s for s, _ in spaces)
                if is_new and is_own(vars(value)):
                    spaces.append((vars(value), names))
        cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
        for name, cell in ((name, cell) for name, cell in cells if name in enclosed):
            with suppress(ValueError):  # the variable has no value yet
                _ = cell.cell_contents
                yield name, partial(getattr, cell, "cell_contents")


def _digest(value: Any) -> str:
    return random_state(value) if isinstance(value, GENERATORS) else fingerprint(value)
