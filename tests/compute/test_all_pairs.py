import numpy as np
import pytest

from gpusim.compute import all_pairs
from gpusim.compute.all_pairs import AllPairs
from gpusim.gl.buffer import Buffer
from tests.compute.bodies import cube, direct_sum


@pytest.fixture(params=["this device's tuning", "the other"])
def tuning(request):
    if request.param == "the other":
        request.getfixturevalue("other_tuning")


def force_error(device, count, dtype=np.float32, samples=100):
    """The largest error among evenly spread rows, as a share of the row's gross pull."""
    bodies = cube(count, np.random.default_rng(count))
    field = Buffer.of(device, np.full((count, 4), np.nan), dtype)  # none of which may remain
    pairs = AllPairs(device, "gravity/field", Buffer.of(device, bodies, dtype))
    pairs.run(field, softening_squared=0.0)
    rows = np.unique(np.linspace(0, count - 1, samples).astype(int))
    forces, _, gross = direct_sum(bodies, rows, 0.0)
    return (np.linalg.norm(field.read()[rows, :3] - forces, axis=1) / (gross + 1e-30)).max()


@pytest.mark.parametrize("count", [1, 2, 127, 128, 129, 257, 1024, 1025, 2500])
def test_sums_every_pair_at_the_edges_of_groups_and_tiles(tuning, device, count):
    assert force_error(device, count) < 2e-6


def test_double_precision(tuning, device):
    assert force_error(device, 700, np.float64) < 1e-14


def test_slices_and_several_bodies_a_thread_on_a_large_gpu(device, monkeypatch):
    monkeypatch.setattr(device, "software", False)
    monkeypatch.setattr(all_pairs, "FULL_GPU", 500)
    monkeypatch.setattr(all_pairs, "MOST_SOURCES", 256)
    assert force_error(device, 901) < 2e-6


def test_no_bodies(device):
    field = Buffer(device, np.float32, 0, 4)
    AllPairs(device, "gravity/field", Buffer(device, np.float32, 0, 4)).run(field)
    assert field.read().shape == (0, 4)


@pytest.mark.long
def test_right_past_the_drivers_loop_limit_and_in_several_submissions(device, monkeypatch):
    breaths = []
    monkeypatch.setattr(device, "while_busy", lambda: breaths.append(1))
    error = force_error(device, 70_000)
    print(f"70,000 bodies: largest error {error:.1e} of the gross pull")
    assert error < 2e-6
    assert breaths
