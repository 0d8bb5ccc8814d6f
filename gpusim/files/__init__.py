"""Reading and writing: presets, snapshots, tables, pictures and video."""
