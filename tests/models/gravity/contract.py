"""How the shared tests try this model."""

# A source and parameters that step fast on both backends, and fill no whole group of threads.
# Merges thin these bodies out until one group steps them, so both ways of stepping are tried.
SMALL = "gravity/random", {"count": 45, "dt": 0.1, "softening": 2.0, "merge_radius": 3.0}

# A live parameter, and a value that changes the run.
LIVE_CHANGE = {"g": 11}

# (right, wrong) shader text: `compare` has to catch each.
WRONG_SHADERS = [
    ("potential * (inverse * inverse)", "1.001 * potential * (inverse * inverse)"),
    ("softening_squared + d.x", "0.9 * softening_squared + d.x"),
    ("last_drift * motion.xyz", "1.001 * last_drift * motion.xyz"),
    ("second.x > first.x", "second.x < first.x"),
    ("real3(momentum / moment.w)", "real3(0.99 * momentum / moment.w)"),
    ("real3(moment.xyz / moment.w)", "real3(0.9 * moment.xyz / moment.w)"),
]

# Property tests draw each parameter from its whole declared range, but none above these.
COSTLY = {"count": 200}
