"""The metadata of the pictures and videos of a run."""

from dataclasses import replace

from gpusim.files.metadata import SEVERAL_RUNS, UNFINISHED, history_tag, preset_tags
from gpusim.model.history import HistoryPoint
from gpusim.run.simulation import Simulation


class Tags:
    """The tags of a recording that begins now. `embed` allows the user's own arrays and texts."""

    def __init__(self, sim: Simulation, *, embed: bool = False) -> None:
        self._embed, self._first_step = embed, sim.steps
        self._start = sim.run.history.start.state
        self._of_preset = preset_tags(sim.run.preset, embed=embed)

    def unfinished(self) -> dict[str, str]:
        """What to write first, while the edits that the recording will show are still to come."""
        return self._of_preset | {"history": UNFINISHED}

    def up_to(self, sim: Simulation, last_step: int) -> dict[str, str]:
        """The tags that give the run from the recording's first frame to that step."""
        history, backend = sim.run.history.with_checkpoints(), sim.run.backend
        start = history.start
        if start.state is not self._start and not 0 < start.place.step <= self._first_step:
            return self._of_preset | {"history": SEVERAL_RUNS}
        entries = history.between(start.place, HistoryPoint(last_step))
        history = replace(history, entries=entries, end=last_step)
        text = history_tag(history, backend.name, backend.device_name, embed=self._embed)
        return self._of_preset | {"history": text}
