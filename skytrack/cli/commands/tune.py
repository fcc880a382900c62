from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from skytrack.cli.options import Assignments, Config, Json, Models


def command(
    scenarios: Annotated[
        list[str] | None,
        typer.Argument(help="Names or files.", show_default="walker runner formation"),
    ] = None,
    law: Annotated[str | None, Option(help="Short for --set follow.law=LAW.")] = None,
    runs: Annotated[int, Option(min=1, max=100, help="Seeds for each scenario and trial.")] = 2,
    seed: Annotated[int, Option(min=0, help="The first seed.")] = 1000,
    rounds: Annotated[int, Option(min=1, max=10, help="Passes, each on a finer grid.")] = 3,
    out: Annotated[
        Path | None,
        Option(metavar="FILE", dir_okay=False, help="Write the gains as a new settings file."),
    ] = None,
    cluster: Annotated[str | None, Option(metavar="ADDRESS", help="A Dask scheduler.")] = None,
    config: Config = None,
    assignments: Assignments = None,
    models: Models = None,
    as_json: Json = False,
) -> None:
    """Search a guidance law's gains in the simulator, on modelled sightings."""
    import json

    import yaml

    from skytrack.cli.options import progress_bar
    from skytrack.errors import UserError
    from skytrack.io.files import replacing
    from skytrack_sim.campaign import Plan, workers
    from skytrack_sim.tune import Search

    if out and out.exists():
        raise UserError(f"{out} exists, and may hold other settings: name a new file")
    changes = (*(assignments or ()), *([f"follow.law={law}"] if law else ()))
    flights = [
        Plan(name, config, changes, models, "modelled").flight(number)
        for name in scenarios or ("walker", "runner", "formation")
        for number in range(seed, seed + runs)
    ]
    with workers(cluster) as pool, progress_bar() as bar:
        search = Search(flights, pool)
        task = bar.add_task("tuning", total=rounds * len(search.knobs))
        search.run(rounds, lambda: bar.advance(task))
    found = {"follow": {"law": flights[0].settings.follow.law}, search.section: search.best.gains}
    before, after = search.first.cost, search.best.cost
    text = f"# cost {before:.3f} before, {after:.3f} after\n"
    text += yaml.safe_dump(found, default_flow_style=None, sort_keys=False)
    if out:
        with replacing(out) as partial:
            partial.write_text(text)
    print(
        json.dumps({"cost_before": before, "cost": after, "settings": found})
        if as_json
        else text.rstrip()
    )
