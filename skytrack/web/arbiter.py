"""Who controls the aircraft from the console, and what their commands become. No I/O."""

from collections.abc import Callable

from skytrack.errors import UserError
from skytrack.messages.flight import Adjust, Notice, Order
from skytrack.messages.piloting import Piloting, Sticks
from skytrack.messages.vision import Selection
from skytrack.settings.operator import WebSettings
from skytrack.web.requests import (
    AdjustRequest,
    ConsoleRequest,
    Engage,
    Go,
    PilotRequest,
    PlainRequest,
    Record,
    Select,
    Steer,
)
from skytrack.web.state import ConsoleState

Submit = Callable[[Selection | Order | Adjust], None]


class CommandArbiter:
    """The first viewer to give a command has control, until they release it or go silent."""

    def __init__(
        self,
        settings: WebSettings,
        state: ConsoleState,
        submit: Submit,
        film: Callable[[bool], None],
        pilot: Callable[[Piloting], None] | None,
    ) -> None:
        """With `pilot`, the aircraft has no transmitter, and the operator flies it."""
        self._pilot = pilot
        self.operator: object | None = None
        self._settings, self._state, self._submit, self._film = settings, state, submit, film

    def command(self, viewer: object, command: ConsoleRequest) -> None:
        """Carries `command` out, or raises UserError with the reason."""
        if command.type == "stop":
            self.stop()
            return
        if self.operator not in (None, viewer):
            raise UserError("another operator has control")
        match command:
            case Select():
                self._submit(_selection(command))
            case PlainRequest(type="clear"):
                self._submit(Selection())
            case Go() | Engage() if command.hold != self._state.hold:
                raise UserError("there was a stop or a new selection meanwhile; look again")
            case Go():
                self._submit(Order("go"))
            case AdjustRequest():
                self._submit(Adjust(command.level, command.station, command.distance_m))
            case Record():
                self._film(command.on)
            case PilotRequest() | Engage() | Steer():
                if not self._pilot:
                    raise UserError("this aircraft is flown with its transmitter")
                self._pilot(Sticks(*command.sticks) if isinstance(command, Steer) else command.type)
        self.operator = None if command.type == "release" else viewer
        self.hear(viewer)

    def hear(self, viewer: object) -> None:
        """Notes that a page is still there."""
        if self._pilot and viewer is self.operator:
            self._pilot("present")

    def leave(self, viewer: object, now_s: float) -> None:
        if viewer is self.operator:
            self.operator = None
            if self._settings.on_link_loss == "stop":
                self.stop(automatic=True)
                self._state.tell(now_s, Notice("stopped: the operator's link dropped", urgent=True))

    def stop(self, automatic: bool = False) -> None:
        # Counted here too: a `go` may arrive before the control loop has seen this stop.
        self._state.count_stop()
        self._submit(Order("stop", automatic))


def _selection(request: Select) -> Selection:
    box = request.upright_box()
    if [box, request.point, request.candidate].count(None) != 2:
        raise UserError("a selection is one box, one point or one candidate")
    return Selection(request.frame, box, request.point, request.candidate)
