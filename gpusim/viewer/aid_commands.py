"""The keys for a model's arrows and viewpoints."""

from gpusim.model.errors import GpusimError
from gpusim.viewer.player import Player
from gpusim.viewer.workspace import Workspace

# Whether the arrows of velocity and of force are on, in the order in which they take turns.
ARROWS = {
    (False, False): "No arrows",
    (True, False): "Arrows of velocity",
    (True, True): "Arrows of velocity and force",
    (False, True): "Arrows of force",
}


def next_arrows(player: Player) -> None:
    model, look, own = player.sim.preset.model, player.sim.look, player.opened.look
    if "velocity_arrows" not in model.aids:
        raise GpusimError(f"{model.name} has no arrows")
    turns = list(ARROWS)
    turn = turns.index((bool(look.velocity_arrows), bool(look.force_arrows)))
    velocity, force = turns[(turn + 1) % len(turns)]
    player.set_look(
        velocity_arrows=velocity * (look.velocity_arrows or own.velocity_arrows or 1.0),
        force_arrows=force * (look.force_arrows or own.force_arrows or 1.0),
    )
    player.actions.show_message(ARROWS[velocity, force])


def toggle_viewpoint(workspace: Workspace) -> None:
    """To the picked body, or else back to rest."""
    player, picked = workspace.player, workspace.selection.viewpoint
    if player.sim.preset.model.viewpoints is None:
        raise GpusimError(f"{player.sim.preset.model.name} has no view from a body")
    if not (picked or player.sim.look.view_from):
        raise GpusimError("Pick a body first: press I and click it")
    view_from(player, "" if picked == player.sim.look.view_from else picked)


def view_from(player: Player, viewpoint: str) -> None:
    """The camera's center meant another place before, so it goes to the new origin."""
    player.set_look(view_from=viewpoint, center=None)
