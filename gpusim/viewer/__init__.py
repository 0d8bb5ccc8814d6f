"""The window: `app.Viewer` is the loop, and `keys.KEYS` all that the keyboard does."""

import imgui_bundle  # noqa: F401  (first, so that it and the glfw package load the same library)
