import moderngl
import numpy as np
import pytest

from gpusim.gpu import all_pairs
from gpusim.gpu.all_pairs import AllPairs
from gpusim.gpu.buffer import Buffer
from gpusim.gpu.profile import HARDWARE
from gpusim.model.work import finish
from tests.gpu.bodies import cube, direct_sum
from tests.gpu.stores import store_of


@pytest.fixture(params=["this device's tuning", "the other"])
def tuning(request):
    if request.param == "the other":
        request.getfixturevalue("other_tuning")


def field_of(device, bodies, dtype="f4"):
    field = Buffer.of(device, np.full((len(bodies), 4), np.nan), dtype)  # none of which may remain
    pairs = AllPairs(store_of(device, bodies, dtype), "gravity/field")
    finish(pairs.run(field, softening_squared=0.0))
    return field.read()


def force_error(device, count, dtype="f4", samples=100):
    """The largest error among evenly spread rows, as a share of the row's gross pull."""
    bodies = cube(count, np.random.default_rng(count))
    field = field_of(device, bodies, dtype)
    rows = np.unique(np.linspace(0, count - 1, samples).astype(int))
    forces, _, gross = direct_sum(bodies, rows, 0.0)
    return (np.linalg.norm(field[rows, :3] - forces, axis=1) / (gross + 1e-30)).max()


@pytest.mark.parametrize("count", [1, 2, 127, 128, 129, 257, 1024, 1025, 2500])
def test_sums_every_pair_at_the_edges_of_groups_and_tiles(tuning, device, count):
    assert force_error(device, count) < 2e-6


def test_double_precision(tuning, device):
    assert force_error(device, 700, "f8") < 1e-14


def test_several_bodies_a_thread_on_a_large_gpu(device, monkeypatch, tune):
    monkeypatch.setattr(device, "profile", HARDWARE)
    tune(full_load=500)
    assert force_error(device, 901) < 2e-6


def test_slices_of_any_size_give_the_same_bits(device, monkeypatch, tune):
    monkeypatch.setattr(device, "profile", HARDWARE)
    bodies = cube(901, np.random.default_rng(0))
    whole = field_of(device, bodies)
    tune(max_iterations=256, split_pairs_below=0)
    np.testing.assert_array_equal(field_of(device, bodies), whole)


@pytest.mark.parametrize(
    "shape",
    [{}, {"pair_group_size": 32, "full_load": 0}, {"pair_group_size": 256, "max_iterations": 256}],
)
def test_sources_split_over_groups_give_the_same_bits(device, monkeypatch, tune, shape):
    monkeypatch.setattr(device, "profile", HARDWARE)
    bodies = cube(901, np.random.default_rng(0))
    tune(split_pairs_below=0)
    unsplit = field_of(device, bodies)
    tune(split_pairs_below=902, **shape)
    np.testing.assert_array_equal(field_of(device, bodies), unsplit)
    monkeypatch.setattr(all_pairs, "MAX_TILE_SUMS", 3000)
    np.testing.assert_array_equal(field_of(device, bodies), unsplit)


def test_8000_bodies_fill_a_large_gpu(device, monkeypatch):
    """An H100 holds 2,048 threads on each of its 132 units. The groups are counted and not run."""
    monkeypatch.setattr(device, "profile", HARDWARE)
    groups = []
    monkeypatch.setattr(moderngl.ComputeShader, "run", lambda _, x, y, z: groups.append(x * y * z))
    field_of(device, cube(8000, np.random.default_rng(0)))
    assert len(groups) == 2 and groups[0] * HARDWARE.pair_group_size >= 132 * 2048


def test_no_bodies(device):
    assert field_of(device, np.empty((0, 4))).shape == (0, 4)


@pytest.mark.long
def test_right_past_the_drivers_loop_limit(device):
    error = force_error(device, 70_000)
    print(f"70,000 bodies: largest error {error:.1e} of the gross pull")
    assert error < 2e-6
