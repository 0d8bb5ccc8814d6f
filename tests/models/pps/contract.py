"""How the shared tests try this model."""

# A source and parameters that step fast on both backends, and fill no whole group of threads.
SMALL = "pps/paper", {"count": 301, "width": 61.3, "height": 47.0}

# Changes of live parameters, with each that is compiled in. The first alters the run.
LIVE_CHANGES = [
    {"beta": 11},
    {"boundary": "open", "speed": 3},
    {"boundary": "wrap"},
    {"radius": 22},
]

# (right, wrong) shader text: `compare` has to catch each.
WRONG_SHADERS = [
    ("* offset.y));", "* -offset.y));"),
    ("squared < reach * reach", "squared < 0.995 * reach * reach"),
    ("(self_speed *", "(1.001 * self_speed *"),
]

# Property tests draw each parameter from its whole declared range, but none above these.
COSTLY = {"count": 200}

# The only refusals of values within those ranges.
REFUSALS = []
