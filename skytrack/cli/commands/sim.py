from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Option

from skytrack.cli.options import Assignments, Config, Json, Models

DEFAULT_OUT = Path("skytrack-out")


def command(
    scenario: Annotated[
        str, typer.Argument(help="A name from --list, or a YAML file.")
    ] = "default",
    list_them: Annotated[bool, Option("--list", help="List the scenarios.")] = False,
    seed: Annotated[int, Option(min=0, help="The flight's luck; with --runs, the first seed.")] = 0,
    out: Annotated[
        Path | None,
        Option(
            metavar="DIR",
            file_okay=False,
            help="For video, log, report and truth.csv.",
            show_default=f"{DEFAULT_OUT}, unless --json",
        ),
    ] = None,
    path: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            exists=True,
            dir_okay=False,
            help="The subject's route: GPX, or CSV time_s,north_m,east_m,up_m.",
        ),
    ] = None,
    sightings: Annotated[
        Literal["pixels", "modelled"] | None,
        Option(help="Modelled sightings skip camera and vision, and are much faster."),
    ] = None,
    runs: Annotated[int | None, Option(min=1, max=100_000, help="Fly this many seeds.")] = None,
    cluster: Annotated[
        str | None, Option(metavar="ADDRESS", help="A Dask scheduler for --runs.")
    ] = None,
    realtime: Annotated[
        bool, Option("--realtime", help="Run `skytrack fly` as a process, with its web console.")
    ] = False,
    autopilot: Annotated[
        str | None,
        Option(metavar="URL", help="Fly a real PX4 SITL, such as udpin://127.0.0.1:14540."),
    ] = None,
    aircraft_only: Annotated[
        bool,
        Option(
            "--aircraft-only", help="In real time, for a `skytrack fly` that you start yourself."
        ),
    ] = False,
    config: Config = None,
    assignments: Assignments = None,
    models: Models = None,
    as_json: Json = False,
) -> None:
    """Fly a scenario in the simulator and print its scores. Exits with 1 if it fails its limits."""
    import json

    from skytrack.cli import simulation
    from skytrack.errors import UserError
    from skytrack_sim.campaign import Plan, descriptions

    if list_them:
        lines = (f"{name:16} {text}" for name, text in descriptions().items())
        print(json.dumps(descriptions()) if as_json else "\n".join(lines))
        return
    realtime = realtime or aircraft_only or autopilot is not None
    if realtime and (runs or sightings == "modelled"):
        raise UserError("a flight in real time takes neither --runs nor modelled sightings")
    if (runs and out) or (cluster and not runs):
        raise UserError("--out is for one flight, and --cluster is for --runs")
    plan = Plan(scenario, config, tuple(assignments or ()), models, sightings, path)
    if runs:
        result = simulation.as_campaign(plan, range(seed, seed + runs), cluster)
    else:
        out = out or (None if as_json or realtime else DEFAULT_OUT)
        if out and path and path.resolve() == (out / "truth.csv").resolve():
            raise UserError(f"{path} would be overwritten: choose another --out")
        if realtime:
            truth = simulation.in_real_time(plan.flight(seed), out, autopilot, aircraft_only)
        else:
            truth = simulation.in_lockstep(plan.flight(seed), out)
        result = truth.scores().as_dict()
        if out:
            simulation.write_results(truth, out)
    if as_json:
        print(json.dumps({"scenario": scenario, "seed": seed, **result}))
    else:
        simulation.print_scores(result)
        if out:
            print(f"in {out}: {', '.join(sorted(each.name for each in out.iterdir()))}")
    if not result["passed"]:
        raise typer.Exit(1)
