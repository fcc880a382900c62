"""What the simulated camera sees."""

from skytrack_sim.render.backdrop import Plane
from skytrack_sim.render.bodies import Body, true_box
from skytrack_sim.render.renderer import Renderer

__all__ = ["Body", "Plane", "Renderer", "true_box"]
