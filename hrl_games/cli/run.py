"""`hrl-games run` and `hrl-games resume`."""

import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeAlias

import typer

from hrl_games.cli import options
from hrl_games.cli.options import AcceptEdits, Changes, Json, Trusted, consent, with_flags
from hrl_games.cli.output import clean_stdout, note, print_json, print_report, progress_bar

if TYPE_CHECKING:
    from hrl_games.experiments.experiment import Result
    from hrl_games.experiments.run_writer import RunWriter

Pictures: TypeAlias = Annotated[bool, typer.Option(help="Draw the learning curve and the policy.")]
Seconds: TypeAlias = Annotated[
    float, typer.Option(min=0, metavar="SECONDS", help="How often to save a checkpoint.")
]

COMPILING = "Compiling, which takes some seconds. Later runs reuse the library's compiled code."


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

    By default: Four Rooms for 5,000 episodes, after which the two Q-learners settle until they
    meet the paper's Definition 1, or under chance a relative gap of 1%. Flags override the file.
    """
    with clean_stdout():
        from hrl_games.cli.rehearsal import rehearsing
        from hrl_games.experiments.run_writer import new_run
        from hrl_games.experiments.runner import prepared
        from hrl_games.storage.claims import fresh_folder
        from hrl_games.storage.manifest import MANIFEST
        from hrl_games.storage.run_folder import SavedRun

        settings = options.settings_from(file, changes)
        repeats = file and not changes and (file / MANIFEST).is_file() and SavedRun(file)
        with (
            rehearsing(),
            prepared(settings, consent([settings], changes, trust)) as experiment,
            new_run(out or fresh_folder("runs", "run"), experiment) as writer,
        ):
            if repeats and repeats.manifest.get("game") != writer.saved.manifest["game"]:
                note(f"This is no exact repeat: the settings now give another game than {file}'s.")
            result = _finish(writer, pictures, checkpoint_every)
    _show(result, json)


@with_flags(*options.PLAN, any_key=False)
def resume(
    folder: Annotated[Path, typer.Argument(help="A run folder.")],
    json: Json = False,
    trust: Trusted = False,
    pictures: Pictures = True,
    checkpoint_every: Seconds = 30,
    accept_edits: AcceptEdits = False,
    *,
    changes: Changes,
) -> None:
    """Go on with a run that was stopped, or lengthen a finished one."""
    with clean_stdout():
        from hrl_games.experiments.runner import revived
        from hrl_games.storage.run_folder import SavedRun

        allowed = consent([SavedRun(folder).settings], {}, trust)
        with revived(folder, changes, allowed, accept_edits) as writer:
            result = _finish(writer, pictures, checkpoint_every)
    _show(result, json)


def _finish(writer: "RunWriter", pictures: bool, seconds: float) -> "Result":
    from hrl_games.compiled.events import on_first_compile
    from hrl_games.experiments.runner import carry_out
    from hrl_games.storage.checkpoint import unsaved_state

    experiment = writer.experiment
    plan, trainer = experiment.plan, experiment.trainer
    if experiment.settings.training.engine != "python" and trainer.engine == "python":
        note(f"Training in plain Python, which is slow: {trainer.engine_reason}.")
    if trainer.engine == "hybrid":
        note(f"Training partly in plain Python: {trainer.engine_reason}.")
    if experiment.settings.training.settle and (reason := trainer.why_cannot_settle()):
        note(f"There will be no settling: {reason}.")
    unit = "steps" if plan.steps is not None else "episodes" + ", then steps" * bool(plan.settle)
    try:
        with on_first_compile(lambda: note(COMPILING)), progress_bar(unit) as show:

            def advance(_: object) -> None:
                done = trainer.episodes
                if plan.settle and (turns := trainer.turns):
                    show(turns.steps, plan.settle.budget or turns.usual_budget)
                elif plan.steps is not None:
                    show(trainer.steps or 0, plan.steps)
                else:
                    show(done, plan.episodes if done <= plan.episodes else plan.budget)

            return carry_out(writer, advance, seconds, pictures)
    except KeyboardInterrupt:
        trust = " --trust" if experiment.settings.code() else ""
        advice = f"Go on with: hrl-games resume {writer.saved.folder}{trust}"
        if reason := unsaved_state(trainer):
            advice = f"It cannot be resumed: {reason}."
        note(f"Stopped after {trainer.episodes:,} episodes. {advice}")
        raise


def _show(result: "Result", json: bool) -> None:
    if json:
        print_json({**result.to_dict(), "folder": str(result.folder)})
        return
    training = result.settings.training
    endings = {
        "until": f", and {training.until} holds",
        "budget": f", the whole budget, and {training.until} still does not hold",
    }
    unit = "episode" if result.episodes == 1 else "episodes"
    game = result.settings.game.given()
    line = ", ".join(f"{key} {_brief(value)}" for key, value in game.items())
    used = ", ".join(result.game.options_used())
    print(f"Game: {line}{used and '. Game options in use: '}{used}.")
    steps = f" ({result.steps:,} steps)" if training.steps is not None else ""
    ending = "" if result.settled else endings.get(result.ending, "")
    print(f"Trained for {result.episodes:,} {unit}{steps}{ending}.")
    if result.settled:
        print(result.settled)
    print(
        f"Greedy return: {result.greedy_return:.6g} in {training.max_steps:,} steps. "
        f"The exact optimum is {result.optimal_return:.6g}."
    )
    print(f"{result.note}\n" if result.note else "")
    print_report(result.report)
    if result.audit:
        print(f"\n{result.audit}")
    print(f"\nSaved in {result.folder}")


def _brief(value: object) -> str:
    return f"{value:g}" if isinstance(value, float) else textwrap.shorten(str(value), 60)
