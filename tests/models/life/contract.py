"""How the shared tests try this model."""

# A source and parameters that step fast on both backends, and fill no whole word or strip.
SMALL = "life/soup", {"width": 150, "height": 75}

# A live parameter, and a value that changes the run.
LIVE_CHANGE = {"rule": "B36/S23"}

# (right, wrong) shader text: `compare` has to catch each.
WRONG_SHADERS = [
    ("first ? seam : LAST_CELL", "LAST_CELL"),
    ("y < 0 ? rows - 1", "y < 0 ? 0"),
    ("SURVIVAL << 1", "SURVIVAL"),
]

# Property tests draw each parameter from its whole declared range, but none above these.
COSTLY = {"width": 300, "height": 300}
