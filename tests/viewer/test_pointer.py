"""The camera, brushes and inspectors, under the real pointer."""

import numpy as np
import pytest

import gpusim
from gpusim.models import MODELS
from gpusim.render.camera import Camera
from gpusim.viewer.inspector import CLEARANCE
from tests.helpers import contract_of, long_cases
from tests.viewer.desktop import PLAIN, WINDOW

PLACE = (410, 190)  # off center, and clear of the cards


def seen_by(user):
    """The window's camera and state, from a snapshot."""
    with gpusim.Simulation(user.saved("s", ".npz")) as sim:
        return Camera(sim.run.picture().frame, sim.look, WINDOW), sim.state


def roll_wheel(user, place, notches):
    zoom = user.now.look["zoom"]
    user.move(*place)
    user.xdotool("click", "--repeat", notches, "--delay", 1, 4)
    user.wait(lambda now: now.look["zoom"] == pytest.approx(zoom * 1.2**notches))


def test_zoom_keeps_the_point_under_the_pointer_and_a_drag_carries_it(play, tmp_path):
    """Judged by where one motionless particle is drawn."""
    source = tmp_path / "one.toml"
    source.write_text(
        'model = "pps"\n[params]\nwidth = 640\nheight = 480\nspeed = 0\n'
        f'[look]\nsize = 6\nglow = 0\npalette = "#ff0000"\n[state]\nposition = [{list(PLACE)}]'
    )
    user = play(source)

    def drawn_at():
        red, green, _ = np.moveaxis(user.screenshot().astype(int), 2, 0)
        return np.argwhere(red - green > 100).mean(axis=0)[::-1] + 0.5

    roll_wheel(user, PLACE, 6)
    assert drawn_at() == pytest.approx(PLACE, abs=0.5)
    user.drag((300, 200), (180, 290), button=3)
    assert drawn_at() == pytest.approx(np.add(PLACE, (-120, 90)), abs=0.5)
    assert user.do("0").look["zoom"] == 1
    assert drawn_at() == pytest.approx(PLACE, abs=0.5)

    user.do("Tab")  # the picture moves over, and the pointer has to know
    beside_panel = drawn_at()
    assert beside_panel[0] < PLACE[0] - 100
    roll_wheel(user, beside_panel, 6)
    assert drawn_at() == pytest.approx(beside_panel, abs=0.5)


def test_a_right_drag_orbits_a_deep_world_and_a_middle_drag_pans_it(play):
    user = play("gravity/galaxy", count=300)
    before = user.do("space").look
    after = user.drag((300, 200), (360, 240), button=3).look
    assert after["yaw"] - before["yaw"] == pytest.approx(60 / 480 * 180)
    assert after["pitch"] - before["pitch"] == pytest.approx(-40 / 480 * 180)
    assert after["center"] == before["center"]
    panned = user.drag((300, 200), (360, 240), button=2).look
    assert panned["center"] != after["center"] and panned["yaw"] == after["yaw"]
    assert user.do("0").look == before


def touched(before, after, boards):
    """The world points at which two states differ most."""
    if board := next((n for n in boards if (before[n] != after[n]).any()), None):
        return np.argwhere(before[board] != after[board])[:, 1::-1] + 0.5
    if len(after["position"]) > len(before["position"]):
        old = set(map(tuple, before["position"]))
        return np.array([point for point in after["position"] if tuple(point) not in old])
    change = np.linalg.norm(after["velocity"] - before["velocity"], axis=1)
    return after["position"][[change.argmax()]]


@pytest.mark.parametrize("name", long_cases(MODELS, "movers", "particle-life", "school"))
def test_each_brush_and_inspector_works_where_clicked(play, name):
    model = MODELS[name]
    source, params = contract_of(name).SMALL
    params = params | ({"density": 0} if "density" in model.params.declared() else {})
    user = play(source, look_spin=0, look_follow=False, **PLAIN, **params)
    user.wait(lambda now: now.steps > 4)
    user.do("space")
    roll_wheel(user, (250, 260), 2)
    camera, before = seen_by(user)
    user.click(PLACE)
    after = user.state()

    marks = camera.to_pixels(touched(before, after, model.cell_arrays))
    if not model.cell_arrays and len(before["position"]) == len(after["position"]):
        distances = np.linalg.norm(camera.to_pixels(before["position"]) - PLACE, axis=1)
        assert np.linalg.norm(marks[0] - PLACE) == pytest.approx(distances.min())
    else:  # within a cell, or within the scatter of a blob's mean
        cell = camera.pixels_per_unit / 2 if model.cell_arrays else 0
        allowed = 0.5 + cell + 5 * marks.std(axis=0).max() / len(marks) ** 0.5
        assert np.abs(marks.mean(axis=0) - PLACE).max() <= allowed

    if model.inspector is None:
        assert "no inspector" in user.do("i").message
        return
    assert user.do("i").inspecting
    framing, pixels = user.now.look, camera.to_pixels(model.inspector.places(after))
    rows = []
    for place in [PLACE, (300, 250)][: model.inspector.picks]:
        rows.append(int(np.nanargmin(np.linalg.norm(pixels - place, axis=1))))
        now = user.click(place)
    expected = model.inspector.explain(model.params.parse(now.params), after, rows)
    assert now.focus == pytest.approx(expected.focus, rel=1e-5, abs=1e-5)

    def is_followed(now):
        """In the middle, or else straight below it and clear of the card."""
        center = np.array(now.look["center"] or [np.inf] * 3)[: len(now.focus)]
        aside, below = (center - now.focus)[:2] * camera.pixels_per_unit
        if now.card_covers < 0.5 - CLEARANCE:
            return max(abs(aside), abs(below)) < 1
        return abs(aside) < 1 and now.card_covers < 0.5 + below / WINDOW[1] < 0.76

    user.wait(is_followed)
    user.press(*["period"] * 3)
    user.wait(lambda later: later.steps == now.steps + 3)
    if "id" not in after or after["id"][rows[0]] in user.state()["id"]:
        user.wait(is_followed)
    else:
        user.wait(lambda now: now.focus is None)
    assert user.do("i").look == framing


def test_shift_inverts_the_brush_and_the_panel_shields_the_run(play):
    user = play("pps/paper", **PLAIN)
    user.do("space", "Tab")
    user.click(user.widget("alpha slider", across=-0.2))
    assert len(user.state()["position"]) == 5000
    user.xdotool("keydown", "shift")
    try:
        user.drag((200, 240), (260, 240))
    finally:
        user.xdotool("keyup", "shift")
    assert len(user.state()["position"]) < 5000


def test_a_sketch_becomes_a_choreography_and_a_new_seed_drops_it(play):
    user = play("gravity/choreography", count=3, **PLAIN)
    user.do("space")
    user.move(320, 200)
    user.xdotool("mousedown", 1)
    user.wait(lambda now: now.buttons)
    for angle in np.linspace(0.5, 6, 12):
        user.move(320 + 200 * np.sin(angle), 200 + 70 * np.sin(2 * angle))
    user.xdotool("mouseup", 1)
    user.wait(lambda now: now.params["sketch"])
    with gpusim.Simulation(user.saved("s", ".npz")) as sim:
        assert -6 * np.pi * sim.measure()["energy"] == pytest.approx(24.371926476)
    assert user.do("n").params["sketch"] == ""
    assert user.do("z").params["sketch"]


def test_the_window_tells_of_a_drift_in_the_energy(play):
    user = play("gravity/pythagorean", integrator="leapfrog", dt=0.01, **PLAIN)
    assert "adaptive" in user.wait(lambda now: "the energy has gone" in now.message).message


def test_a_throw_that_is_let_go_over_the_panel_is_made(play):
    user = play("gravity/figure-eight", **PLAIN)
    user.do("space", "Tab")
    now = user.drag((100, 120), user.widget("Tools"))
    assert now.history == [[now.steps, "brush"]]
    assert user.drag((100, 120), (150, 120)).history == now.history * 2
