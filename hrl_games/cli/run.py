"""`hrl-games run` and `hrl-games resume`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeAlias

import typer

from hrl_games.cli import options
from hrl_games.cli.options import Changes, Json, Trusted, consent, with_flags
from hrl_games.cli.output import clean_stdout, note, print_json, print_report, progress_bar

if TYPE_CHECKING:
    from hrl_games.experiments.experiment import Experiment, Result
    from hrl_games.experiments.folder import SavedRun

Pictures: TypeAlias = Annotated[bool, typer.Option(help="Draw the learning curve and the policy.")]
Seconds: TypeAlias = Annotated[
    float, typer.Option(min=0, metavar="SECONDS", help="How often to save a checkpoint.")
]


@with_flags(*options.TRAINING, *options.GAME)
def run(
    file: Annotated[
        Path | None, typer.Argument(help="An experiment file, or a run folder to repeat.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="A new or empty folder; runs/run-N if unset.")
    ] = None,
    json: Json = False,
    trust: Trusted = False,
    pictures: Pictures = True,
    checkpoint_every: Seconds = 30,
    *,
    changes: Changes,
) -> None:
    """Train a manager and a worker, check them, and save the run.

    By default: Four Rooms for 5,000 episodes, then on until the pair is Nash from the start or
    100,000 are used. Flags override the file.
    """
    with clean_stdout():
        from hrl_games.experiments.folder import SavedRun
        from hrl_games.experiments.manifest import MANIFEST, fresh_folder
        from hrl_games.experiments.runner import prepare

        settings = options.settings_from(file, changes)
        experiment = prepare(settings, consent([settings], changes, trust))
        out = out or fresh_folder("runs", "run")
        saved = SavedRun.create(out, experiment.settings, experiment.trainer.game)
        repeats = file and not changes and (file / MANIFEST).is_file() and SavedRun(file)
        if repeats and repeats.manifest.get("game") != saved.manifest["game"]:
            note(f"This is no exact repeat: the settings now give another game than {file} holds.")
    _finish(experiment, saved, json, pictures, checkpoint_every)


@with_flags(*options.PLAN, any_key=False)
def resume(
    folder: Annotated[Path, typer.Argument(help="A run folder.")],
    json: Json = False,
    trust: Trusted = False,
    pictures: Pictures = True,
    checkpoint_every: Seconds = 30,
    *,
    changes: Changes,
) -> None:
    """Go on with a run that was stopped, or lengthen a finished one."""
    with clean_stdout():
        from hrl_games.experiments.folder import SavedRun
        from hrl_games.experiments.runner import revive

        saved = SavedRun(folder)
        experiment = revive(saved, changes, consent([saved.settings], {}, trust))
    _finish(experiment, saved, json, pictures, checkpoint_every)


def _finish(
    experiment: "Experiment", saved: "SavedRun", json: bool, pictures: bool, seconds: float
) -> None:
    from hrl_games.experiments.checkpoint import unsaved_state
    from hrl_games.experiments.runner import carry_out

    plan, trainer = experiment.plan, experiment.trainer
    if experiment.settings.training.engine == "auto" and trainer.engine == "python":
        note(f"Training in plain Python, which is slow: {trainer.engine_reason}.")
    try:
        with clean_stdout(), progress_bar("episodes") as show:

            def advance(_: object) -> None:
                done = trainer.episodes
                show(done, plan.episodes if done <= plan.episodes else plan.budget)

            result = carry_out(experiment, saved, advance, seconds, pictures)
    except KeyboardInterrupt:
        trust = " --trust" if experiment.settings.code() else ""
        advice = f"Go on with: hrl-games resume {saved.folder}{trust}"
        if reason := unsaved_state(trainer):
            advice = f"It cannot be resumed: {reason}."
        note(f"Stopped after {trainer.episodes:,} episodes. {advice}")
        raise
    if json:
        print_json({**result.to_dict(), "folder": str(saved.folder)})
    else:
        _print_result(result)


def _print_result(result: "Result") -> None:
    training = result.settings.training
    endings = {
        "until": f", and {training.until} holds",
        "budget": f", the whole budget, and {training.until} still does not hold",
    }
    unit = "episode" if result.episodes == 1 else "episodes"
    print(f"Trained for {result.episodes:,} {unit}{endings.get(result.ending, '')}.")
    print(
        f"Greedy return: {result.greedy_return:.6g} in {training.max_steps:,} steps. "
        f"The exact optimum is {result.optimal_return:.6g}."
    )
    print(f"{result.note}\n" if result.note else "")
    print_report(result.report)
    if result.audit:
        print(f"\n{result.audit}")
    print(f"\nSaved in {result.folder}")
