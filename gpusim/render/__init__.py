"""Drawing points, lines and cell grids under a look. Nothing here knows a model."""
