"""The action of equal bodies that follow one closed curve, for g = m = 1 and a period of 2 pi.

A true orbit is a curve at which the action is stationary (Simo 2000; Montanelli and Gushterov
2016). Points of the plane are complex numbers, and a curve is the sum of c_k exp(i k t).
"""

import math
from collections.abc import Callable
from typing import Self

import numpy as np
from numpy.typing import NDArray

from gpusim.cpu.all_pairs import Floats

Points = NDArray[np.complex128]

SAMPLES_PER_MODE = 4  # at least, for each k above 0


class Curve:
    """A closed curve that bodies share, as a Fourier series.

    Its `unknowns` are the real and imaginary parts of |k| c_k, which all weigh alike. Modes that
    the number of bodies divides would move the center of mass, and are left out.
    """

    def __init__(self, bodies: int, highest: int) -> None:
        self.bodies, self.highest = bodies, highest
        modes = np.arange(-highest, highest + 1)
        self.modes = modes[modes % bodies != 0]
        self.unknowns = np.zeros(2 * len(self.modes))
        lag = math.ceil(SAMPLES_PER_MODE * highest / bodies)  # samples from one body to the next
        self._samples = lag * bodies
        self._others = (
            np.arange(self._samples) + lag * np.arange(1, bodies)[:, None]
        ) % self._samples

    @classmethod
    def through(cls, points: Points, bodies: int, highest: int) -> Self:
        """Fit a curve to points at even times."""
        curve = cls(bodies, highest)
        coefficients = np.fft.fft(points)[curve.modes] / len(points)
        return curve.with_coefficients(coefficients)

    @property
    def coefficients(self) -> Points:
        return self.unknowns.view(complex) / np.abs(self.modes)

    def with_coefficients(self, coefficients: Points) -> Self:
        return self.with_unknowns((coefficients * np.abs(self.modes)).view(float))

    def with_unknowns(self, unknowns: Floats) -> Self:
        other = object.__new__(type(self))
        vars(other).update(vars(self), unknowns=unknowns)
        return other

    def with_modes_to(self, highest: int) -> Self:
        other = type(self)(self.bodies, highest)
        shared = np.abs(other.modes) <= self.highest
        other.unknowns.view(complex)[shared] = self.unknowns.view(complex)[
            np.abs(self.modes) <= highest
        ]
        return other

    def at(self, times: Floats, derivative: int = 0) -> Points:
        waves = np.exp(1j * np.multiply.outer(times, self.modes))
        return waves @ (self.coefficients * (1j * self.modes) ** derivative)

    def sampled(self) -> Points:
        """Sample the curve at even times, finely enough to draw."""
        spectrum = np.zeros(max(SAMPLES_PER_MODE * self.highest, 2048), complex)
        spectrum[self.modes] = self.coefficients
        return np.fft.ifft(spectrum, norm="forward")

    @property
    def closest(self) -> float:
        """The least distance between two bodies."""
        return float(np.abs(self._offsets(self.unknowns)).min())

    @property
    def tail(self) -> float:
        """The largest velocity in the highest fifth of the modes. Later ones stay under it."""
        return float(
            np.abs(self.unknowns.view(complex)[np.abs(self.modes) > 0.8 * self.highest]).max()
        )

    @property
    def action(self) -> float:
        return self.bodies * math.tau * self.mean_lagrangian(self.unknowns)[0]

    def at_best_size(self) -> Self:
        """Scale the curve to the virial theorem: a potential action of twice the kinetic."""
        kinetic = self.unknowns @ self.unknowns / 2
        potential = self.mean_lagrangian(self.unknowns)[0] - kinetic
        return self.with_unknowns(self.unknowns * (potential / (2 * kinetic)) ** (1 / 3))

    def mean_lagrangian(self, unknowns: Floats) -> tuple[float, Floats]:
        """Give one body's mean Lagrangian, and its gradient."""
        offset = self._offsets(unknowns)
        inverse = 1 / np.abs(offset)
        value = unknowns @ unknowns / 2 + inverse.sum() / (2 * self._samples)
        return float(value), unknowns + self._by_mode((offset * inverse**3).sum(axis=0))

    def hessian(self) -> Callable[[Floats], Floats]:
        """Give the function that multiplies by the Hessian."""
        offset = self._offsets(self.unknowns)
        inverse = 1 / np.abs(offset)
        cubed, direction = inverse**3, offset * inverse

        def times(change: Floats) -> Floats:
            shift = self._offsets(np.ascontiguousarray(change))
            tide = cubed * (shift - 3 * direction * (direction.conj() * shift).real)
            return change + self._by_mode(tide.sum(axis=0))

        return times

    def largest_shift(self, change: Floats) -> float:
        """Give a change's largest shift of one body against another, over their distance."""
        return float(np.abs(self._offsets(change) / self._offsets(self.unknowns)).max())

    def _offsets(self, unknowns: Floats) -> Points:
        """Give the offsets from the first body to each other one, at each sampled time."""
        spectrum = np.zeros(self._samples, complex)
        spectrum[self.modes] = unknowns.view(complex) / np.abs(self.modes)
        place = np.fft.ifft(spectrum, norm="forward")
        return place[self._others] - place

    def _by_mode(self, force: Points) -> Floats:
        return (np.fft.fft(force, norm="forward")[self.modes] / np.abs(self.modes)).view(float)
