"""What a lockstep flight leaves behind: the annotated video and the flight log."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from skytrack.io.files import replacing
from skytrack.io.recorder import Recorder
from skytrack.io.video import VideoWriter
from skytrack.overlay import draw_scene
from skytrack_sim.lockstep import Tick
from skytrack_sim.world import World


@contextmanager
def recording(world: World, folder: Path) -> Iterator[Callable[[Tick], None]]:
    """Gives the function to call with each tick."""
    with ExitStack() as stack:
        log = stack.enter_context(replacing(folder / "flight.mcap"))
        recorder = stack.enter_context(Recorder(log, world.settings))
        video = None
        if world.scenario.sightings == "pixels":
            video = stack.enter_context(
                VideoWriter(folder / "video.mp4", world.scenario.camera.rate_hz)
            )

        def record(tick: Tick) -> None:
            inputs, decision = tick.output.inputs, tick.output.decision
            recorder.step(tick.now_s, inputs, decision)
            if not (video and tick.frame and inputs.scene):
                return
            lines = [f"{decision.state}: {decision.cause}"]
            if decision.subject:
                lines.append(
                    f"range {decision.subject.range_m:.1f} m, set {decision.distance_m:g} m"
                )
            if decision.active_limits:
                lines.append(f"limited by {', '.join(decision.active_limits)}")
            video.write(draw_scene(tick.frame.image, inputs.scene, lines))

        yield record
