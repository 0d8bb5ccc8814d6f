"""Against Onsager's exact solution."""

import numpy as np
import pytest

import gpusim


def averages(temperature, side, steps):
    params = {"width": side, "height": side, "temperature": temperature, "share_up": 1}
    rows = gpusim.sweep("ising", {}, seeds=4, steps=steps, every=10, **params)
    settled = [row for row in rows if row["step"] >= steps / 5]
    return [np.array([row[name] for row in settled]) for name in ("magnetization", "energy")]


@pytest.mark.parametrize(
    ("temperature", "magnetization", "energy"), [(2, 0.911319, -1.745565), (3, 0, -0.817310)]
)
def test_magnetization_and_energy(temperature, magnetization, energy):
    found = np.mean(averages(temperature, 128, 800), axis=1)
    print(f"\nat {temperature}: {found}")
    assert found[0] == pytest.approx(magnetization, abs=0.002 if magnetization else 0.01)
    assert found[1] == pytest.approx(energy, abs=0.004)


@pytest.mark.long
@pytest.mark.parametrize(("temperature", "sign"), [(2.22, 1), (2.32, -1)])
def test_binders_cumulants_cross_at_the_critical_temperature(temperature, sign):
    spins = (averages(temperature, side, 40_000)[0] for side in (12, 32))
    small, large = (1 - np.mean(m**4) / (3 * np.mean(m**2) ** 2) for m in spins)
    print(f"\nat {temperature}: {small:.3f}, {large:.3f}")
    assert np.sign(large - small) == sign


def test_an_odd_torus_is_refused_also_when_its_walls_go():
    with pytest.raises(gpusim.GpusimError, match="even"):
        gpusim.Simulation("ising", width=31)
    with pytest.raises(gpusim.GpusimError, match="even"):
        gpusim.Simulation("ising", width=31, boundary="walls").set(boundary="wrap")
