"""How the shared tests try this model."""

# A source and parameters that step fast on both backends, and fill no whole group of threads.
SMALL = "pps/paper", {"count": 301, "width": 61.3, "height": 47.0}

# A live parameter, and a value that changes the run.
LIVE_CHANGE = {"beta": 11}

# (right, wrong) shader text: `compare` has to catch each.
WRONG_SHADERS = [
    ("facing.x * offset.y >= facing.y * along_x", "facing.x * offset.y <= facing.y * along_x"),
    ("squared < radius * radius", "squared < 0.995 * radius * radius"),
    ("speed * direction(heading)", "1.001 * speed * direction(heading)"),
]

# Property tests draw each parameter from its whole declared range, but none above these.
COSTLY = {"count": 200}
