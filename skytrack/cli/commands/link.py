"""`skytrack link`: the running station's link and QR code."""

import json

from skytrack.cli.options import Assignments, Config, Json
from skytrack.errors import UserError


def command(config: Config = None, assignments: Assignments = None, as_json: Json = False) -> None:
    """Print the running station's link and its QR code. Whoever has them can steer."""
    import segno

    from skytrack.settings import load_settings
    from skytrack.web.access import running_station

    address = running_station(load_settings(config, assignments or ()))
    if not address:
        raise UserError("no station is running: start `skytrack fly` or the skytrack service")
    links = address.links()
    if as_json:
        print(json.dumps({"links": links}))
        return
    segno.make_qr(links[0]).terminal(compact=True)
    print(*links, sep="\n")
    if address.host.startswith("127."):
        print("Only this computer can open it. For a phone, set web.host=0.0.0.0.")
