"""How the shared tests try this model."""

# A source and parameters that step fast on both backends, and fill no whole group of threads.
SMALL = "particle-life/balanced", {"count": 301, "width": 613.3, "height": 470.0}

# A live parameter, and a value that changes the run.
LIVE_CHANGE = {"friction": 0.2}

# (right, wrong) shader text: `compare` has to catch each.
WRONG_SHADERS = [
    ("first_rule + int(other.z)", "int(other.z) * species_count + int(self.z)"),
    ("r > high ||", "r > 0.995 * high ||"),
    ("(r + 2.0)", "(r + 2.01)"),
    ("self.xy + velocity", "self.xy + kept * velocity"),
]

# Property tests draw each parameter from its whole declared range, but none above these.
COSTLY = {"count": 200}
