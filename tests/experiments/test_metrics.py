import hrl_games as hg


def test_each_metric_is_logged_once_at_its_episode():
    logged = []
    callback = hg.LogMetrics(lambda *entry: logged.append(entry), every=20)
    run = hg.train(hg.random_game(), 70, 10, check_every=30, callback=callback)
    means = [("return", run.returns[end - 20 : end].mean(), end) for end in (20, 40, 60)]
    assert [entry for entry in logged if entry[0] == "return"] == means
    gains = [("worker_gain", row.worker_gain, row.episode) for row in run.history]
    assert [entry for entry in logged if entry[0] == "worker_gain"] == gains
    assert [episode for *_, episode in gains] == [0, 30, 60, 70]
