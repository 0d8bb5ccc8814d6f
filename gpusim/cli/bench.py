"""`gpusim bench`."""

from typing import Annotated

import typer

from gpusim.backend import Backend
from gpusim.bench import Timing, size_at_frame_rate, time_workload
from gpusim.cli import options
from gpusim.errors import unknown
from gpusim.model import Workload
from gpusim.models import MODELS


def bench(
    models: Annotated[
        list[str] | None, typer.Argument(metavar="[MODEL]...", help="By default, all.")
    ] = None,
    budget: Annotated[
        float, typer.Option(metavar="SECONDS", min=0, help="Skip sizes likely to take longer.")
    ] = 15,
    device: options.DeviceIndex = None,
) -> None:
    """Time each model at several sizes, once structure has formed, and check what was timed."""
    names = [name.lower() for name in models or MODELS]
    for name in names:
        if name not in MODELS:
            raise unknown("model", name, MODELS)
    print(f"On {Backend.choose('gpu', device).device_name}, without drawing:")
    all_correct = True
    for workload in (workload for name in names for workload in MODELS[name].workloads):
        print(f"\n{workload.title}")
        timings = []
        for timing in time_workload(workload, device, budget):
            print(_line(workload, timing), flush=True)
            timings.append(timing)
            all_correct &= timing.correct
        if not workload.grows:
            print(f"  at 60 steps a second: {_capacity(timings)} {workload.unit}")
    if not all_correct:
        raise typer.Exit(1)


def _line(workload: Workload, timing: Timing) -> str:
    took = (
        f"{timing.seconds:9.2f} s in all"
        if workload.grows
        else f"{timing.seconds * 1e3:8.3f} ms a step"
    )
    return (
        f"  {timing.size:>13,} {workload.unit}  {took}  {timing.size / timing.seconds / 1e6:10.3f} "
        f"million a second  {'checked' if timing.correct else 'WRONG'}"
    )


def _capacity(timings: list[Timing]) -> str:
    size, interpolated = size_at_frame_rate(timings)
    if interpolated:
        return f"about {int(float(f'{size:.2g}')):,}"
    return f"{'more' if timings[-1].seconds < 1 / 60 else 'fewer'} than {size:,}"
