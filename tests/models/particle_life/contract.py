"""How the shared tests try this model."""

# A source and parameters that step fast on both backends, and fill no whole group of threads.
SMALL = "particle-life/balanced", {"count": 301, "width": 613.3, "height": 470.0}

# Changes of live parameters, with each that is compiled in. The first alters the run.
LIVE_CHANGES = [
    {"friction": 0.2},
    {"boundary": "walls"},
    {"boundary": "soft"},
    {"margin": 40, "margin_push": 3},
    {"boundary": "wrap"},
    {"flat_force": True},
]

# (right, wrong) shader text: `compare` has to catch each.
WRONG_SHADERS = [
    ("row * bundle.z + column", "column"),
    ("(high_1 < r_1)", "(0.995 * high_1 < r_1)"),
    ("(r_1 + 2.0)", "(r_1 + 2.01)"),
    ("me_position + velocity_1", "me_position + 0.95 * velocity_1"),
]

# Property tests draw each parameter from its whole declared range, but none above these.
COSTLY = {"count": 200}

# The only refusals of values within those ranges.
REFUSALS = ["give the smaller end first"]
