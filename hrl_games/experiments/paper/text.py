"""The study's summary as Markdown."""

from typing import Any

from hrl_games.experiments.markdown import markdown_table

_NOTES = """\
A run has converged at the first episode from which its exact greedy return stays optimal. Medians
count the seeds that never do. The paper reads convergence off one run's reward curve, on a layout
whose coordinates it does not give, so its episodes and ours are not the same measure.

The agent starts at (4, 4) facing east. The green tile is (8, 8), then (1, 8). The goals are the
first room's corners. Episodes have 300 steps, and the discounts are 0.95 and 0.8. "enter" pays the
worker for entering its goal, with T = 5; "on" pays for each step that ends there, with T = 3.

Retraining starts all visit counts and schedules again. With both tables kept, as in the paper, the
settings stay the defaults. With the worker's alone, the manager is new and the settings differ."""

_SETTLING_NOTE = """\
The same runs go on from exploring starts, for at most 300 million steps. A retraining starts from
the tables that the first task's episodes left."""

_DISTANCES_NOTE = """\
Medians at the end of plain episodes on small games. A player's exact table is its optimal one
against the other's greedy policy, and the distance is the largest error at a reachable entry."""


def markdown(summary: dict[str, Any]) -> str:
    title = f"# Four Rooms over {summary['seeds']} seeds, {summary['episodes']:,} episodes each"
    parts = [title, _beside_the_paper(summary), _conditions(summary), _settings(summary), _NOTES]
    parts += ["## After settling", _settled(summary), _SETTLING_NOTE]
    parts += ["## Distances to the exact tables", _distances(summary), _DISTANCES_NOTE]
    return "\n\n".join(parts) + "\n"


def _beside_the_paper(summary: dict[str, Any]) -> str:
    rows = {row["condition"]: row for row in summary["conditions"]}
    savings = {(s["retrained"], s["against"]): s for s in summary["savings"]}

    def column(rule: str, episodes: str) -> list[str]:
        first, control = f"{rule}: first task", f"{rule}: second task from scratch"
        cells = [f"{rows[first]['greedy_return']:.4g}"]
        cells += [_count(rows[name][episodes]) for name in (first, control)]
        for kept in (f"{rule}: retrained, both kept", f"{rule}: retrained, worker kept"):
            cells.append(_count(rows[kept][episodes]))
            cells += [_estimate(savings[kept, against], ".0%") for against in (first, control)]
        return cells

    labels = ["greedy return", "episodes, first task", "episodes, second task from scratch"]
    for kept in ("both tables", "the worker's table"):
        labels += [f"episodes, retrained with {kept}"]
        labels += ["... saved against the first task", "... saved against from scratch"]
    paper = ["49", "about 1,870", "-", "about 1,450", "22%", "-", "-", "-", "-"]
    ours = (
        column("enter", "median_episodes"),
        column("on", "median_episodes_to_49"),
    )
    header = ("median", "the paper", "enter, to the optimum", "on, to 49")
    return markdown_table(header, zip(labels, paper, *ours, strict=True))


def _conditions(summary: dict[str, Any]) -> str:
    header = ("condition", "seeds", "return", "episodes", "never")
    rows = [
        (
            row["condition"],
            row["seeds"],
            f"{row['greedy_return']:.4g} of {row['optimal_return']:.4g}",
            _count(row["median_episodes"]),
            row["never_converged"],
            *(row[name] for name in ("optimal_value", "nash_start", "stackelberg_start")),
        )
        for row in summary["conditions"]
    ]
    return markdown_table((*header, "optimal value", "Nash", "Stackelberg"), rows)


def _settled(summary: dict[str, Any]) -> str:
    counts = ("condition", "seeds", "definition_1", "optimal_value", "stackelberg_start")
    rows = [
        (
            *(row[name] for name in counts),
            f"{row['least_value']:.4f}",
            *(_count(row[name]) for name in ("median_steps", "most_steps")),
        )
        for row in summary["settled"]
    ]
    header = ("condition", "seeds", "Definition 1", "optimal value", "Stackelberg", "least value")
    return markdown_table((*header, "median steps", "most steps"), rows)


def _distances(summary: dict[str, Any]) -> str:
    rows = [
        (
            row["game"],
            row["player"],
            *(f"{median:#.3g}" for median in row["medians"].values()),
            _estimate(row["ratio"], ".2f"),
        )
        for row in summary["distances"]
    ]
    return markdown_table(
        ("game", "player", *summary["distances"][0]["medians"], "separate / equal"), rows
    )


def _settings(summary: dict[str, Any]) -> str:
    def schedule(parts: dict[str, float]) -> str:
        decay = " (1 + n/{scale:g})^-{power:g}" if parts["power"] else ""
        return ("{start:g}" + decay).format(**parts)

    shown = {
        "default": "enter: first task",
        "retraining": "retraining's settings: second task from scratch",
        "flat": "flat: first task",
        "all goals, 4": "all goals: 4 goals",
        "all goals, 64": "all goals: 64 goals",
    }
    rows = [
        (
            f"{label}: {player}",
            schedule(learner["step_size"]),
            schedule(learner["epsilon"]),
            f"{learner['initial']:.3g}",
        )
        for label, name in shown.items()
        for player in ("manager", "worker")
        if (learner := summary["settings"][name].get(player))
    ]
    header = ("learner", "step size at n visits", "epsilon at n episodes", "initial value")
    return markdown_table(header, rows)


def _count(episodes: float | None) -> str:
    return "never" if episodes is None else f"{episodes:,.0f}"


def _estimate(estimate: dict[str, Any], style: str) -> str:
    value, low, high = (estimate[name] for name in ("value", "low", "high"))
    if value is None:
        return "-"
    return f"{value:{style}}" + ("" if low is None else f" ({low:{style}} to {high:{style}})")
