"""`skytrack link`: the running console's link and QR code."""

import json

from skytrack.cli.options import Assignments, Config, Json, service_config
from skytrack.errors import UserError


def command(config: Config = None, assignments: Assignments = None, as_json: Json = False) -> None:
    """Print the running console's link and its QR code. Whoever has them can steer."""
    import asyncio

    import segno

    from skytrack.app.enquiries import Enquiry, ask
    from skytrack.settings import load_settings

    settings = load_settings(service_config(config), assignments or ())
    reply = asyncio.run(ask(settings, Enquiry(about="console")))
    if not reply:
        raise UserError(
            f"skytrack is not running on {settings.link.url}: "
            "start it, or give the --config and --set that it was started with"
        )
    if reply.error:
        raise UserError(reply.error)
    links = reply.links
    if as_json:
        print(json.dumps({"links": links}))
        return
    segno.make_qr(links[0]).terminal(compact=True)
    print(*links, sep="\n")
    if links[0].startswith("http://127."):
        print("Only this computer can open it. For a phone, set web.host=0.0.0.0.")
