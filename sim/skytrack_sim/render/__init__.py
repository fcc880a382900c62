"""What the simulated camera sees."""

from skytrack_sim.render.bodies import Body, true_box
from skytrack_sim.render.renderer import Renderer

__all__ = ["Body", "Renderer", "true_box"]
