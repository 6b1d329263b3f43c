import os
import zipfile

import numpy as np
import pytest

from hrl_games.core.npz import read_npz, write_npz


def test_round_trip(tmp_path):
    write_npz(tmp_path / "a.npz", {"x": np.eye(2), "name": "text"})
    arrays = read_npz(tmp_path / "a.npz")
    assert (arrays["x"].tolist(), arrays["name"].item()) == ([[1, 0], [0, 1]], "text")


def test_a_failed_write_keeps_the_old_file(tmp_path):
    write_npz(tmp_path / "a.npz", {"x": 1})
    with pytest.raises(ValueError, match="pickle"):
        write_npz(tmp_path / "a.npz", {"x": 2, "y": np.array([{}])})
    assert read_npz(tmp_path / "a.npz")["x"] == 1
    assert [path.name for path in tmp_path.iterdir()] == ["a.npz"]


def test_pickles_are_refused(tmp_path):
    np.savez(tmp_path / "a.npz", x=np.array([{}]))
    with pytest.raises(ValueError, match="x.npy holds Python objects"):
        read_npz(tmp_path / "a.npz")


def test_an_enormous_claim_is_refused(tmp_path):
    header = {"descr": "<f8", "fortran_order": False, "shape": (10**6, 10**6)}
    with zipfile.ZipFile(tmp_path / "a.npz", "w") as archive, archive.open("x.npy", "w") as file:
        np.lib.format.write_array_header_1_0(file, header)
    with pytest.raises(ValueError, match=r"claims shape \(1000000, 1000000\)"):
        read_npz(tmp_path / "a.npz")


def test_a_cut_or_missing_file_is_named(tmp_path):
    path = tmp_path / "a.npz"
    with pytest.raises(ValueError, match="cannot read .*a.npz: No such file"):
        read_npz(path)
    write_npz(path, {"x": np.eye(9)})
    path.write_bytes(path.read_bytes()[:300])
    with pytest.raises(ValueError, match="a.npz is not a whole .npz file"):
        read_npz(path)


def test_a_write_goes_through_no_link_and_names_the_path_given(tmp_path):
    (elsewhere := tmp_path / "elsewhere").write_text("kept")
    for name in ("a.npz", f".a.npz.{os.getpid()}.partial"):
        (tmp_path / name).symlink_to(elsewhere)
    write_npz(tmp_path / "a.npz", {"x": 1})
    assert elsewhere.read_bytes() == b"kept"
    with pytest.raises(FileNotFoundError, match="missing/a.npz'"):
        write_npz(tmp_path / "missing" / "a.npz", {"x": 1})
