"""Reading and writing: presets, snapshots, pictures and video."""
