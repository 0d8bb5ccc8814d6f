"""A parameter that the panel hides has to be one that does nothing."""

import pytest

import gpusim
from gpusim.models import MODELS
from tests.helpers import assert_same_state

# Small runs, which between them turn every condition off and on.
CHOICES = {
    "gravity": [
        {"count": 6, "integrator": "adaptive"},
        {"count": 30, "start": "plummer", "merge_radius": 9},
        {"count": 30, "start": "disc", "solver": "tree"},
        {"count": 0, "start": "choreography"},
    ],
    "dla": [
        {"radius": 20, "max_discs": 60},
        {"radius": 20, "max_discs": 60, "motion": "ballistic", "nucleus": "scatter"},
    ],
    "life": [{"pattern": "3o!"}, {"width": 20, "height": 20, "rule": "B01/S2"}],
    "movers": [{}, {"attractors": 0, "repulsion_radius": 0}],
    "particle-life": [{"count": 40}, {"count": 40, "boundary": "soft"}],
}
OTHER = {"solver": "tree", "sketch": "1 0, 0 1, -1 0, 0 -1, 0.5 -1"}


def another_value(name, declared, value):
    if name in OTHER or declared.choices:
        return OTHER.get(name) or next(choice for choice in declared.choices if choice != value)
    return not value if declared.kind is bool else declared.kind(value / 2 or 3)


@pytest.mark.parametrize("name", CHOICES)
def test_hidden_parameters_leave_the_run_as_it_is(name):
    declared, hidden, shown = MODELS[name].params.declared(), set(), set()
    for choices in CHOICES[name]:
        params = MODELS[name].params.parse(choices)
        idle = declared.keys() - params.applying()
        hidden, shown = hidden | idle, shown | set(params.applying())
        changes = {key: another_value(key, declared[key], getattr(params, key)) for key in idle}
        if "solver" in changes:
            del changes["dtype"]  # the two are refused together
        states = []
        for values in dict(params), dict(params) | changes:
            with gpusim.Simulation(MODELS[name], backend="cpu", **values) as sim:
                sim.step(5)
                states.append(sim.state)
        assert_same_state(*states)
    assert hidden == {key for key in declared if declared[key].only_if}
    assert shown == set(declared), "some choice has to bring each one back"
