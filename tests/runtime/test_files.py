"""A set of files is replaced whole or not at all, and only if widetree wrote it."""

import errno
import itertools
import multiprocessing
import os
import stat
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from widetree import InputError
from widetree.io.writers.staging import check_output, protecting, staged

OLD = ("clusters.csv", "heatmap.png", "report.html", "tree.nwk")
NEW = ("clusters.csv", "dendrogram.svg", "report.html", "tree.nwk")
on_posix = pytest.mark.skipif(sys.platform == "win32", reason="needs fork, links and modes")


def save(folder, text, names=NEW):
    with staged(folder) as scratch:
        for name in names:
            (scratch / name).write_text(text)


def visible(folder):
    return {file.name: file.read_text() for file in folder.iterdir() if file.name[0] != "."}


def assert_holds(folder, text, names):
    assert visible(folder) == dict.fromkeys(names, text)
    assert [file.name for file in folder.glob(".*")] == [".widetree.json"]


def test_a_failure_removes_the_folders_that_it_made_and_no_others(tmp_path):
    (tmp_path / "mine").mkdir()
    with pytest.raises(KeyboardInterrupt), staged(tmp_path / "mine" / "new" / "out") as folder:
        (folder / "half.csv").write_text("a,")
        raise KeyboardInterrupt
    assert list(tmp_path.rglob("*")) == [tmp_path / "mine"]


def test_a_run_replaces_the_whole_of_the_last_one(tmp_path):
    save(tmp_path, "old", OLD)
    save(tmp_path, "new")
    assert_holds(tmp_path, "new", NEW)


def test_other_kinds_of_run_keep_their_files(tmp_path):
    save(tmp_path, "cluster", ("clusters.csv", "boundaries.png"))
    save(tmp_path, "diagnose", ("noise.csv", "pairs.csv", "boundaries.png"))
    save(tmp_path, "export", ("a.cdt", "a.atr"))
    save(tmp_path, "again", ("clusters.csv",))
    save(tmp_path, "again", ("b.cdt",))
    assert visible(tmp_path) == {
        **dict.fromkeys(("noise.csv", "pairs.csv", "boundaries.png"), "diagnose"),
        **dict.fromkeys(("a.cdt", "a.atr"), "export"),
        **dict.fromkeys(("clusters.csv", "b.cdt"), "again"),
    }


@pytest.mark.parametrize("name", NEW)
@pytest.mark.parametrize("after_a_run", [False, True])
def test_the_users_own_or_edited_file_is_never_replaced(tmp_path, name, after_a_run):
    if after_a_run:
        save(tmp_path, "old", OLD)
    (tmp_path / name).write_text("own")
    before = visible(tmp_path)
    for attempt in (lambda: check_output(tmp_path, NEW), lambda: save(tmp_path, "new")):
        with pytest.raises(InputError, match=f"would replace .*{name}, which widetree did not"):
            attempt()
    assert visible(tmp_path) == before


def test_an_optional_file_stays_if_it_was_edited_or_is_an_input(tmp_path):
    save(tmp_path, "old", (*OLD, "treeview.cdt"))
    (tmp_path / "heatmap.png").write_text("own")
    with protecting(tmp_path / "treeview.cdt"):
        save(tmp_path, "new")
    kept = {"heatmap.png": "own", "treeview.cdt": "old"}
    assert visible(tmp_path) == dict.fromkeys(NEW, "new") | kept


@on_posix
@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_an_input_is_known_under_another_name(tmp_path, link):
    save(tmp_path / "out", "old")
    link(tmp_path / "out/clusters.csv", tmp_path / "sheet.csv")
    with protecting(tmp_path / "sheet.csv"), pytest.raises(InputError, match="is an input"):
        save(tmp_path / "out", "new")
    assert_holds(tmp_path / "out", "old", NEW)


@on_posix
def test_links_survive(tmp_path):
    out, copy = tmp_path / "out", tmp_path / "copy"
    save(out, "old")
    os.link(out / "tree.nwk", copy)
    save(out, "new")
    assert copy.read_text() == "old"
    copy.write_text("new")
    for destination in (copy, tmp_path / "nowhere"):
        (out / "tree.nwk").unlink()
        (out / "tree.nwk").symlink_to(destination)
        with pytest.raises(InputError, match=r"tree\.nwk"):
            save(out, "newer")
        assert (out / "tree.nwk").readlink() == destination


@pytest.mark.parametrize("locked", sorted({*OLD, *NEW}))
def test_a_locked_file_is_named_and_the_old_set_stays_whole(tmp_path, monkeypatch, locked):
    save(tmp_path, "old", OLD)
    replace = os.replace

    def refuse(source, destination):
        if tmp_path / locked in (Path(source), Path(destination)):
            raise PermissionError(errno.EACCES, "Access is denied")
        replace(source, destination)

    with monkeypatch.context() as patch, pytest.raises(PermissionError, match=locked):
        patch.setattr(os, "replace", refuse)
        save(tmp_path, "new")
    assert_holds(tmp_path, "old", OLD)
    save(tmp_path, "new")
    assert_holds(tmp_path, "new", NEW)


def in_processes(*jobs):
    processes = [multiprocessing.get_context("fork").Process(target=job) for job in jobs]
    for process in processes:
        process.start()
    for process in processes:
        process.join()
    return [process.exitcode for process in processes]


def killed_at(step, job):
    """Run a job that dies, with no chance to clean up, at its step-th change to the disk."""
    steps = itertools.count()

    def die(event, _):
        if event in ("os.rename", "os.remove", "os.mkdir", "os.rmdir") and next(steps) == step:
            os._exit(9)

    return in_processes(lambda: (sys.addaudithook(die), job())) == [9]


@on_posix
def test_a_run_killed_at_any_step_leaves_one_whole_set_for_the_next(tmp_path):
    outcomes = set()
    for step in itertools.count():
        folder = tmp_path / str(step)
        save(folder, "old", OLD)
        if not killed_at(step, lambda folder=folder: save(folder, "new")):
            break
        assert len(set(visible(folder).values())) <= 1
        killed_at(step % 7, lambda folder=folder: check_output(folder, NEW))  # while tidying
        check_output(folder, NEW)
        text = (folder / "tree.nwk").read_text()
        assert_holds(folder, text, OLD if text == "old" else NEW)
        outcomes.add(text)
        save(folder, "next")
        assert_holds(folder, "next", NEW)
    assert outcomes == {"old", "new"}


@on_posix
def test_tidying_spares_what_the_user_wrote_after_the_kill(tmp_path):
    for step in range(20):
        folder = tmp_path / str(step)
        save(folder, "old", OLD)
        killed_at(step, lambda folder=folder: save(folder, "new"))
        (folder / "clusters.csv").write_text("own")
        with pytest.raises(InputError, match=r"clusters\.csv"):
            save(folder, "next")
        assert (folder / "clusters.csv").read_text() == "own"


def race(folder, runner):
    for _ in range(15):
        check_output(folder, NEW)
        save(folder, str(runner), (*NEW, f"{runner}.png"))


@pytest.mark.parametrize("kind", ["threads", pytest.param("processes", marks=on_posix)])
def test_runs_at_once_leave_one_whole_set(tmp_path, kind):
    folder = tmp_path / "out"
    if kind == "threads":
        with ThreadPoolExecutor(3) as pool:
            list(pool.map(race, [folder] * 3, range(3)))
    else:
        assert in_processes(*(lambda at=at: race(folder, at) for at in range(3))) == [0, 0, 0]
    winner = (folder / "tree.nwk").read_text()
    assert_holds(folder, winner, (*NEW, f"{winner}.png"))


@on_posix
def test_the_scratch_folder_and_the_files_have_ordinary_permissions(tmp_path):
    umask = os.umask(0o002)
    try:
        with staged(tmp_path) as scratch:
            assert {stat.S_IMODE(path.stat().st_mode) for path in (scratch, scratch.parent)} == {
                0o775
            }
            (scratch / "tree.nwk").touch()
    finally:
        os.umask(umask)
    assert {stat.S_IMODE(file.stat().st_mode) for file in tmp_path.iterdir()} == {0o664}
