"""`gpusim demo`."""

import pytest

from gpusim.models import MODELS
from gpusim.viewer.tour import LINGER, Tour, tour_stops
from tests.viewer.desktop import SCREEN, until


def test_the_tour_holds_every_models_presets_and_models_take_turns():
    stops = tour_stops()
    assert sorted(stops) == sorted(f"{m.name}/{stem}" for m in MODELS.values() for stem in m.tour)
    assert [stop.split("/")[0] for stop in stops[: len(MODELS)]] == list(MODELS)


@pytest.mark.parametrize(("ended", "length"), [(False, 30), (True, LINGER)])
def test_a_stop_fades_in_and_out_and_ends_early_with_its_run(ended, length):
    tour, dims = Tour(30), []
    while not tour.over:
        dims.append(tour.dim)
        tour.tick(1 / 64, held=False, ended=ended)
    assert len(dims) == length * 64
    assert dims[0] == 0 and dims[-1] < 0.001 and dims[len(dims) // 2] == 1


def test_a_held_tour_stays_and_shows_in_full():
    tour = Tour(30)
    tour.tick(29.5, held=False, ended=False)
    tour.tick(1000, held=True, ended=True)
    assert not tour.over and tour.dim == 1


def test_the_tour_advances_by_itself_in_fullscreen_without_a_pointer(launch):
    user, stops = launch("demo", "--seconds", 1), tour_stops()
    user.wait(lambda now: now.name in stops[2:] and now.size == list(SCREEN) and now.pointer_hidden)
    assert (user.quit(), user.stderr) == (0, "")


def test_a_clicker_works_and_losing_focus_does_not_minimize(launch):
    user, stops = launch("demo", "--seconds", 1000, "--monitor", 0, "--light"), tour_stops()
    assert user.do("Next").name == stops[1]
    assert user.do("Prior", "Prior").name == stops[-1]
    assert user.do("Next").look["palette"] == "projector"

    other = launch("play", "pps/classic", "--size", "200x150")
    until(lambda: other.xdotool("getactivewindow", check=False) not in ("", user.window))
    steps = user.settle().steps
    user.wait(lambda now: now.steps > steps and now.fullscreen)
    assert user.window in user.xdotool("search", "--onlyvisible", "--name", "gpusim").split()
