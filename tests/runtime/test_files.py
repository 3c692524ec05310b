import pytest

from widetree._runtime.files import staged


def test_a_failure_removes_the_folders_that_it_made_and_no_others(tmp_path):
    (tmp_path / "mine").mkdir()
    with pytest.raises(KeyboardInterrupt), staged(tmp_path / "mine" / "new" / "out") as folder:
        (folder / "half.csv").write_text("a,")
        raise KeyboardInterrupt
    assert list(tmp_path.rglob("*")) == [tmp_path / "mine"]
