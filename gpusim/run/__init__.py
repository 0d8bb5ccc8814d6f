"""A run as users hold it: `Simulation`, its backend, and playback."""
