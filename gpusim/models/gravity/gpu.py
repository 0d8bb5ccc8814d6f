"""Gravity on the GPU: merge, drift, fill the field, kick and drift, center."""

from collections.abc import Callable
from functools import partial

import numpy as np

from gpusim.arrays import LARGEST, State
from gpusim.compute.all_pairs import AllPairs
from gpusim.compute.finite import FiniteWatch
from gpusim.compute.reduce import Reduce
from gpusim.compute.tree import Tree
from gpusim.gl.buffer import Buffer
from gpusim.gl.device import Device
from gpusim.gl.kernel import Kernel
from gpusim.model import Clock, Stepper
from gpusim.models.gravity.bodies import Bodies
from gpusim.models.gravity.merging import Merger
from gpusim.models.gravity.params import GravityParams
from gpusim.picture import Column

FEW = 32  # bodies that one group steps by itself
MOST_OWED = 256  # of their steps in one dispatch, whose loops llvmpipe stops at 65,535 turns


class GravityStepper(Stepper):
    """The steps of a few bodies are only counted, then taken together when the state is needed."""

    def __init__(self, device: Device, params: GravityParams, state: State, clock: Clock) -> None:
        self._device, self._params = device, params
        self._watch = FiniteWatch(device, clock.steps)
        self._owed = 0
        self._defines = {"DOUBLE": params.dtype == "float64"}
        self._singular = bool(state["mass"].sum() >= LARGEST * params.softening**3)
        self._uniforms = {
            "first_drift": params.drifts[0],
            "last_drift": params.drifts[1],
            "g": params.g,
            "g_dt": params.g * params.dt,
            "softening_squared": params.softening**2,
            "keep_centered": params.keep_centered,
        }
        self._adopt(Bodies.of(device, state, params.dtype))

    def step(self, clock: Clock) -> None:
        if self._merger is not None:
            self._catch_up()
            if (left := self._merger.run()) is not None:
                self._adopt(left)
        if self._rows > FEW:
            self._step_many()
            return
        self._owed += 1
        if self._owed == MOST_OWED:
            self._catch_up()

    def check(self) -> None:
        self._catch_up()
        self._watch.check()

    def read(self) -> State:
        self._catch_up()
        return self._bodies.read()

    def view(self, name: str) -> Column:
        self._catch_up()
        return self._bodies.view(name)

    def measure(self, clock: Clock) -> dict[str, float]:
        self._catch_up()
        (self._fill_field if self._uses_tree else self._direct(POTENTIAL=True))()
        *momentum, energy = self._total("MOMENTUM_AND_ENERGY").read()[0]
        return {
            "bodies": self._rows,
            "energy": energy,
            "momentum": float(np.linalg.norm(momentum)),
            "angular_momentum": float(np.linalg.norm(self._total("ANGULAR_MOMENTUM").read())),
        }

    def _adopt(self, bodies: Bodies) -> None:
        self._bodies, self._rows = bodies, bodies.rows
        self._field = Buffer(self._device, self._params.dtype, bodies.rows, 4)
        self._bindings = self._uniforms | bodies._asdict() | {"field": self._field}
        self._reductions: dict[str, Reduce] = {}
        reach = self._params.merge_radius
        self._merger = Merger(self._device, bodies, reach) if reach and bodies.rows > 1 else None
        self._uses_tree = self._params.solver == "tree" and bodies.rows > FEW
        if bodies.rows > FEW:
            self._fill_field = self._tree() if self._uses_tree else self._direct()

    def _step_many(self) -> None:
        if self._params.integrator == "leapfrog":
            self._kernel("drift").run(self._rows, **self._bindings)
        self._fill_field()
        self._kernel("kick").run(self._rows, **self._bindings, **self._watch.over(1))
        if self._params.keep_centered:
            self._kernel("center").run(self._rows, moment=self._total("MOMENT"), **self._bindings)

    def _catch_up(self) -> None:
        steps, self._owed = self._owed, 0
        if steps:
            few = self._kernel("few", GROUP_SIZE=FEW)
            few.run(self._rows, steps=steps, **self._bindings, **self._watch.over(steps))

    def _kernel(self, name: str, **defines: int) -> Kernel:
        return Kernel(self._device, f"gravity/{name}", **self._defines, **defines)

    def _direct(self, **defines: int) -> Callable[[], None]:
        bodies = self._bodies.bodies
        pairs = AllPairs(self._device, "gravity/field", bodies, SINGULAR=self._singular, **defines)
        return partial(pairs.run, self._field, **self._uniforms)

    def _tree(self) -> Callable[[], None]:
        tree, params = Tree(self._device, self._rows), self._params
        accuracy = {"theta": params.theta, "softening": params.softening}
        return partial(tree.run, self._bodies.bodies, self._field, **accuracy)

    def _total(self, name: str) -> Buffer:
        if name not in self._reductions:
            reduction = Reduce(self._device, "gravity/totals", TOTAL=name, **self._defines)
            self._reductions[name] = reduction
        return self._reductions[name].run(self._rows, **self._bindings)
