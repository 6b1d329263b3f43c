import csv
import os
import signal
import tempfile
from concurrent.futures import ThreadPoolExecutor

import pytest

import hrl_games as hg
from tests.experiments.samples import HERE, assert_same_run, contents, quick

GRID = {
    "training.episodes": 4,
    "sweep.seeds": 3,
    "sweep.grid": {"game.period": [1, 3], "worker.epsilon": [0.1, 0.5]},
}


def tables(sweep):
    return [(sweep.folder / name).read_text() for name in ("runs.csv", "summary.csv")]


@pytest.fixture(scope="module")
def local(tmp_path_factory):
    hg.run_experiment(quick())  # so that the workers inherit the compiled code
    return hg.run_sweep(quick(GRID), tmp_path_factory.mktemp("local"), workers=1)


def test_each_row_is_the_run_with_its_settings_and_seed(local):
    rows = list(csv.DictReader(tables(local)[0].splitlines()))
    keys = [
        (int(row["game.period"]), float(row["worker.epsilon"]), int(row["seed"])) for row in rows
    ]
    assert keys == [(t, e, seed) for t in (1, 3) for e in (0.1, 0.5) for seed in range(3)]
    for (period, epsilon, seed), row in zip(keys, rows, strict=True):
        game = hg.random_game(termination=0.05, period=period)
        worker = hg.QLearning(exploration=hg.EpsilonGreedy(epsilon))
        report = hg.check(game, hg.train(game, 4, 21, seed, worker=worker).pair)
        assert float(row["nash_conv"]) == report.nash.start.nash_conv
        assert row["nash_start"] == str(report.nash.start.holds)
        assert row["stackelberg_start"] == report.stackelberg.start.verdict


def test_the_summary_is_of_each_points_own_runs(local):
    lines = {line["metric"]: line for line in local.summary if line["point"] == 2}
    rows = local.rows[6:9]
    values = [row["worker_value"] for row in rows]
    assert lines["worker_value"]["value"] == pytest.approx(sum(values) / 3)  # too few to trim
    assert min(values) - 1e-12 <= lines["worker_value"]["low"] <= lines["worker_value"]["high"]
    assert lines["nash_start"]["value"] == sum(row["nash_start"] for row in rows) / 3


def test_workers_threads_and_checkpoints_change_nothing(local, tmp_path):
    assert tables(hg.run_sweep(quick(GRID), tmp_path / "a", workers=2)) == tables(local)
    with ThreadPoolExecutor(3) as pool:
        sliced = hg.run_sweep(quick(GRID), tmp_path / "b", executor=pool, checkpoint_every=0)
    assert tables(sliced) == tables(local)


def test_dask_gives_the_same_table_though_a_worker_is_killed(local, tmp_path):
    from distributed import Client, LocalCluster

    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 100}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        pids, killed = client.run(os.getpid), []

        def kill_a_busy_worker(done, total):
            busy = [worker for worker, tasks in client.processing().items() if tasks]
            if done and busy and not killed:
                os.kill(pids[busy[0]], signal.SIGKILL)
                killed.append(done)

        address = cluster.scheduler_address
        sweep = hg.run_sweep(
            quick(GRID), tmp_path / "a", executor=address, progress=kill_a_busy_worker
        )
        assert killed[0] < 12
        assert tables(sweep) == tables(local)
        assert hg.parallel_map(abs, [-1, -2], executor=client) == [1, 2]


def test_a_stopped_sweep_skips_what_is_done_and_resumes_the_rest(local, tmp_path):
    def stop(done, total):
        if done >= 4 and list(tmp_path.glob("runs/*.checkpoint.npz")):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        hg.run_sweep(quick(GRID), tmp_path, workers=1, progress=stop, checkpoint_every=0)
    kept, heard = len(hg.open_sweep(tmp_path).rows), []
    sweep = hg.run_sweep(tmp_path, tmp_path, progress=lambda done, total: heard.append(done))
    assert kept >= 4
    assert heard == list(range(kept + 1, 13))
    assert tables(sweep) == tables(local)
    assert not list(tmp_path.glob("runs/*.checkpoint.npz"))


def test_more_seeds_may_be_added_but_settings_never_mix(local, tmp_path):
    hg.run_sweep(quick(GRID | {"sweep.seeds": 1}), tmp_path)
    assert tables(hg.run_sweep(quick(GRID), tmp_path)) == tables(local)
    with pytest.raises(hg.InputError, match="differs in training.max_steps"):
        hg.run_sweep(quick(GRID | {"training.max_steps": 5}), tmp_path)
    (tmp_path / "runs/0000-0001.json").replace(tmp_path / "runs/0000-0002.json")
    with pytest.raises(hg.InputError, match="0000-0002.json belongs to another"):
        hg.run_sweep(quick(GRID), tmp_path)


def test_input_files_travel_with_the_jobs_and_may_not_change(local, tmp_path):
    hg.save_game(hg.random_game(termination=0.05), path := tmp_path / "game.npz")
    settings = quick(GRID | {"world": {"name": str(path)}})

    def delete(done, total):
        for file in tmp_path.rglob("game.npz"):
            file.unlink()

    sweep = hg.run_sweep(settings, tmp_path / "out", workers=1, progress=delete)
    assert tables(sweep) == tables(local)
    hg.save_game(hg.random_game(seed=1), path)
    with pytest.raises(hg.InputError, match="differs in world.name"):
        hg.run_sweep(settings, tmp_path / "out")


def test_a_run_that_fails_or_dies_is_recorded_and_the_rest_go_on(local, tmp_path):
    grid = {"worker.options.fate": ["raise", "die", "live"]}
    settings = quick({"worker.learner": f"{HERE}:Plain", "sweep": {"seeds": 2, "grid": grid}})
    with pytest.raises(hg.InputError, match="--trust"):
        hg.run_sweep(settings, tmp_path)
    sweep = hg.run_sweep(settings, tmp_path, workers=2, trust=True)
    assert [row["status"] for row in sweep.rows] == ["failed"] * 4 + ["done"] * 2
    assert sweep.rows[0]["error"] == "RuntimeError: no luck"
    assert "terminated abruptly" in sweep.rows[2]["error"]
    counts = [(s["runs"], s["failed"]) for s in sweep.summary if s["metric"] == "nash_start"]
    assert counts == [(0, 2), (0, 2), (2, 0)]


@pytest.mark.parametrize("fate", ["live", "die"])
def test_a_sweep_leaves_no_temporary_folder(local, tmp_path, monkeypatch, fate):
    (temporary := tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(temporary))
    learner = {"worker.learner": f"{HERE}:Plain", "worker.options.fate": fate}
    sweep = hg.run_sweep(quick(learner | {"sweep.seeds": 1}), tmp_path / "out", trust=True)
    assert len(sweep.failed) == (fate == "die")
    assert not list(temporary.iterdir())


def test_names_stay_text_and_stay_in_the_folder(local, tmp_path):
    names = ["=1+1", "../../out", "007", 'a,"b"\nc', " @x", "$x^$"]
    cases = {"-axis": {name: {"game.period": 1 + n} for n, name in enumerate(names)}}
    settings = quick({"sweep": {"seeds": 1, "cases": cases, "keep_runs": True}})
    sweep = hg.run_sweep(settings, out := tmp_path / "a/b/c")
    with (out / "runs.csv").open(newline="") as file:
        text = file.read()
    cells = [row["'-axis"] for row in csv.DictReader(text.splitlines(keepends=True))]
    assert cells == ["'=1+1", "../../out", "007", 'a,"b"\nc', "' @x", "$x^$"]
    assert ',"007",' in text
    hg.save_figure(hg.plot_heat_map(sweep), out / "heat.png")
    assert all(out in path.parents for path in tmp_path.rglob("*") if path.is_file())
    assert_same_run(
        hg.open_run(out / "runs/0002-0000"), hg.run_experiment(quick({"game.period": 3}))
    )


def test_a_world_can_follow_the_seed(local, tmp_path):
    sweep = hg.run_sweep(quick({"world.seed": "run", "sweep.seeds": 3}), tmp_path, workers=1)
    worlds = [hg.random_game(seed=seed, termination=0.05).world for seed in range(3)]
    assert [row["optimal_return"] for row in sweep.rows] == [
        hg.optimal_return(w, 21) for w in worlds
    ]


@pytest.mark.parametrize(
    ("sweep", "message"),
    [
        ({"grid": {"game.perod": [1]}}, "Did you mean game.period"),
        ({"grid": {"game.period": [1, 0]}}, "at game.period = 0"),
        ({"grid": {"game.period": 3}}, "should be a valid list"),
        ({"grid": {"game.period": []}}, "one or more values"),
        ({"grid": {"game.period": [2, 2]}}, "all different"),
        ({"grid": {"seed": [1, 2]}}, "seed cannot vary"),
        ({"grid": {"game.rule": ["on"]}, "cases": {"x": {"y": {"game.rule": "on"}}}}, "both set"),
        ({"cases": {"status": {"a": {}}}}, "name of a column"),
        ({"seeds": 10**12}, "Use fewer"),
    ],
)
def test_a_faulty_sweep_is_refused_before_anything_is_written(tmp_path, sweep, message):
    with pytest.raises(hg.InputError, match=message):
        hg.run_sweep(quick({"sweep": sweep}), tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_sweep_does_not_write_through_a_linked_folder(tmp_path):
    hg.run_sweep(quick({"sweep.seeds": 1}), out := tmp_path / "sweep", workers=1)
    (out / "runs").rename(tmp_path / "elsewhere")
    (out / "runs").symlink_to(tmp_path / "elsewhere")
    with pytest.raises(hg.InputError, match="runs is a link"):
        hg.run_sweep(quick({"sweep.seeds": 2}), out, workers=1)


@pytest.mark.parametrize("asked", [None, 2])
def test_a_repeat_never_cuts_the_tables(local, tmp_path, asked):
    settings = quick({"training.episodes": 1, "sweep.seeds": 12})
    before = tables(hg.run_sweep(settings, tmp_path, workers=1))
    again = hg.run_sweep(settings.changed({"sweep.seeds": asked}), tmp_path, workers=1)
    assert tables(again) == before
    assert len(again.rows) == again.settings.sweep.seeds == 12


def test_a_repeat_goes_on_to_the_folders_own_number_of_seeds(local, tmp_path):
    def stop(done, total):
        raise KeyboardInterrupt

    settings = quick({"training.episodes": 1, "sweep.seeds": 3})
    with pytest.raises(KeyboardInterrupt):
        hg.run_sweep(settings, tmp_path, workers=1, progress=stop)
    assert len(hg.run_sweep(settings.changed({"sweep": None}), tmp_path, workers=1).rows) == 3


@pytest.mark.parametrize("fault", [{"workers": 0}, {"executor": 5}, {}], ids=str)
def test_a_refused_sweep_changes_nothing(local, tmp_path, fault):
    hg.run_sweep(quick({"sweep.seeds": 1}), tmp_path, workers=1)
    if not fault:
        (tmp_path / "runs/0000-0000.json").write_text("{")
    before = contents(tmp_path)
    with pytest.raises(hg.InputError):
        hg.run_sweep(quick({"sweep.seeds": 2}), tmp_path, **fault)
    assert contents(tmp_path) == before
