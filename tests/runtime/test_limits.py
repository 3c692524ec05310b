import logging

from widetree._runtime import progress


def test_long_work_shows_one_bar_with_the_time_left(monkeypatch, capsys, caplog):
    monkeypatch.setattr(progress, "_QUIET_SECONDS", -1)
    with progress.progress("Unwatched", 2) as advance:
        advance(1)
    assert capsys.readouterr().err == ""
    with (
        caplog.at_level(logging.INFO, "widetree"),
        progress.progress("Outer", 4) as advance,
        progress.progress("Inner", 2) as advance_inner,
    ):
        advance_inner(1)
        advance(1)
    shown = capsys.readouterr().err
    assert "Outer:  25%" in shown
    assert "left" in shown
    assert "Inner" not in shown
