"""The models. Each folder here defines `MODEL`, and is found without being listed."""

import importlib
import pkgutil
from typing import Any

from gpusim.model import Model

_found: list[Model[Any]] = [
    importlib.import_module(f"{__name__}.{folder.name}").MODEL
    for folder in pkgutil.iter_modules(__path__)
    if folder.ispkg
]
MODELS = {model.name: model for model in sorted(_found, key=lambda model: model.hotkey)}
