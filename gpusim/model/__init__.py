"""What a model declares for all other layers: parameters, arrays, preset, look, edits, picture."""
