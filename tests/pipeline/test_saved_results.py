import ast
import dataclasses
import io
import json
import pickle
import zipfile
from pathlib import Path

import dask.array
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from samples import gaussian

import widetree as wt
from widetree.cli.main import main
from widetree.pipeline import findings, omitted_values
from widetree.pipeline.storage import migration

RELEASED = Path(__file__).with_name("format-1")
CASES = sorted(file.stem for file in RELEASED.glob("*.npz"))
GROUPS = np.arange(18) % 3
X = gaussian(18, 40) + 2 * gaussian(3, 40, 1)[GROUPS]
NAMED = wt.Dataset(X, [f"côlon {at}" for at in range(18)], annotations={"array": GROUPS})


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved")
    wt.cluster(NAMED).save(folder)
    return folder / "result.npz"


@pytest.fixture(params=[1, 2], ids=["version 1", "version 2"])
def file(request, saved):
    return RELEASED / "annotations.npz" if request.param == 1 else saved


def parts_of(file):
    with np.load(file) as archive:
        arrays = dict(archive)
    return json.loads(arrays.pop("description").tobytes()), arrays


def rewritten(folder, description, arrays):
    """Write an archive whose ZIP checksums are right, whatever it holds."""
    text = np.frombuffer(json.dumps(description).encode(), np.uint8)
    np.savez(folder / "changed.npz", description=text, **arrays)
    return folder / "changed.npz"


def assert_same(first, second):
    """Compare every field, so that one which the schema forgets is noticed."""
    if dataclasses.is_dataclass(first):
        for field in dataclasses.fields(first):
            if field.name != "_findings":
                assert_same(getattr(first, field.name), getattr(second, field.name))
    elif isinstance(first, tuple | list):
        for pair in zip(first, second, strict=True):
            assert_same(*pair)
    elif scipy.sparse.issparse(first):
        assert_same(first.toarray(), second.toarray())
    else:
        np.testing.assert_equal(first, second)


def assert_as_released(result, expected):
    assert (result.version, result.algorithm_version) == ("0.2.0", 1)
    assert result.summary == expected["summary"]
    assert result.methods == expected["methods"]
    assert result.diagnosis.verdict == expected["verdict"]
    assert expected["table"].items() <= result.table().items()
    assert result.tree.to_linkage().tolist() == expected["linkage"]
    assert [repr(pair) for pair in result.diagnosis.pairs] == expected["pairs"]
    if expected["tests"] is None:
        with pytest.raises(wt.InputError, match="no significance test"):
            _ = result.significance
    else:
        tests = [test | {"borderline": False, "gradient": False} for test in expected["tests"]]
        assert list(map(dataclasses.asdict, result.significance.nodes)) == tests
    if "values" not in result.lacks:
        values = scipy.sparse.csr_array(result.dataset.values).toarray()
        np.testing.assert_allclose(np.nansum(values, axis=0), expected["feature_sums"], atol=1e-9)


@pytest.mark.parametrize("case", CASES)
def test_a_released_result_opens_whole_and_saves_again(case, tmp_path):
    expected = json.loads((RELEASED / f"{case}.json").read_text())
    result = wt.load(RELEASED / f"{case}.npz")
    assert_as_released(result, expected)
    assert ("values" in result.lacks) == (case == "over-limit")
    assert result.fitted_preparation is None
    assert "fitted_preparation" in result.lacks
    result.save(tmp_path)
    again = wt.load(tmp_path)
    assert_as_released(again, expected)
    assert again.lacks == result.lacks
    record = expected["run"] | {"format_version": 2}
    record["input"]["source"] = "counts.csv" if case == "counts" else None
    for test in record["tests"] or ():
        test |= {"borderline": False, "gradient": False}
    assert record.items() <= json.loads((tmp_path / "run.json").read_text()).items()
    assert not any(b"sender-" in file.read_bytes() for file in tmp_path.iterdir())


def test_released_pairs_keep_their_probabilities(tmp_path):
    expected = json.loads((RELEASED / "annotations.json").read_text())["probabilities"]
    wt.load(RELEASED / "annotations.npz").save(tmp_path)
    assert any(expected)
    assert [pair.probabilities for pair in wt.load(tmp_path).diagnosis.pairs] == expected


def test_the_migration_depends_on_no_algorithm_or_class():
    nodes = ast.walk(ast.parse(Path(migration.__file__).read_text()))
    modules = {node.module for node in nodes if isinstance(node, ast.ImportFrom)}
    ours = {module for module in modules if module.startswith("widetree")}
    assert ours == {"widetree._runtime.arrays", "widetree.pipeline.storage.archive"}


def test_a_loaded_result_is_neither_described_nor_computed_again(file, tmp_path, monkeypatch):
    before = wt.load(file)
    for name in ("wording", "diagnose", "significance", "distances_for"):
        monkeypatch.setattr(findings, name, None)
    wt.load(file).save(tmp_path)
    after = wt.load(tmp_path)
    assert (after.summary, after.methods) == (before.summary, before.methods)


@pytest.mark.parametrize(
    "data",
    [
        NAMED,
        dataclasses.replace(NAMED, values=X * 1e200),
        np.asfortranarray(X, np.float32),
        scipy.sparse.csr_array(X * (X > 1)),
    ],
    ids=["named", "huge", "by column", "sparse"],
)
def test_every_field_and_finding_returns(data, tmp_path):
    result = wt.cluster(data)
    result.save(tmp_path)
    loaded = wt.load(tmp_path)
    assert loaded.lacks == result.lacks == ()
    assert_same(result, loaded)
    for name in findings._NAMES:
        assert_same(getattr(result._findings, name), getattr(loaded._findings, name))
    with np.load(tmp_path / "result.npz") as archive:
        json.loads(archive["description"].tobytes(), parse_constant=pytest.fail)


@pytest.mark.parametrize("transform", ["none", "log2", "counts", "proportions", "clr"])
def test_a_loaded_preparation_turns_the_raw_rows_into_those_clustered(transform, tmp_path):
    counts = np.random.default_rng(0).poisson(np.exp(3 + X / 2))
    raw = wt.Dataset(counts, feature_names=[f"g{at}" for at in range(40)])
    result = wt.cluster(raw, 3, "ward", transform=transform, top_features=30, standardise=True)
    result.save(tmp_path)
    loaded = wt.load(tmp_path).fitted_preparation
    assert_same(result.fitted_preparation, loaded)
    np.testing.assert_allclose(loaded.apply(raw).values, result.dataset.values, atol=1e-5)


def test_a_dask_array_is_stored_as_its_values(tmp_path):
    wt.cluster(dask.array.from_array(X, chunks=(18, 20)), 3, "ward").save(tmp_path)
    np.testing.assert_array_equal(wt.load(tmp_path).dataset.values, X)


def test_the_manual_names_every_key(saved):
    def keys(value):
        if isinstance(value, dict):
            for key, part in value.items():
                yield key
                if key not in (
                    "annotations",
                    "preparation",
                    "predicted",
                    "observed",
                    "ordinary_chaining",
                ):
                    yield from keys(part)
        elif isinstance(value, list):
            for item in value:
                yield from keys(item)

    manual = (Path(__file__).parents[2] / "docs" / "saved-results.md").read_text()
    record = json.loads(saved.with_name("run.json").read_text())
    assert {key for key in keys([parts_of(saved)[0], record]) if f"`{key}`" not in manual} == set()


def test_a_finding_that_a_file_lacks_is_named_and_refused(saved, tmp_path):
    description, arrays = parts_of(saved)
    del description["findings"]["silhouettes"]
    description["arrays"] = [a for a in description["arrays"] if "silhouettes" not in a["keys"]]
    result = wt.load(rewritten(tmp_path, description, arrays))
    assert result.lacks == ("silhouettes",)
    assert "Lacks silhouettes" in repr(result)
    with pytest.raises(wt.InputError, match="without silhouettes; cluster the data again"):
        _ = result.silhouettes


def test_a_newer_format_is_refused_by_number(saved, tmp_path):
    with pytest.raises(wt.InputError, match="format version 99"):
        wt.load(rewritten(tmp_path, {"format_version": 99}, {}))


def test_no_flipped_bit_loads_as_another_result(file, tmp_path):
    description, arrays = parts_of(file)
    sound = rewritten(tmp_path, description, arrays)
    content, expected = sound.read_bytes(), wt.load(sound)
    header = content.index(b"'shape'", content.index(b"'descr': '<f8'")) + 10
    places = [
        *range(header, header + 6),
        *np.random.default_rng(0).integers(len(content), size=300),
    ]
    refused = 0
    for turn, place in enumerate(places):
        damaged = bytearray(content)
        damaged[place] ^= 1 << turn % 8
        sound.write_bytes(damaged)
        try:
            result = wt.load(sound)
        except wt.InputError as error:
            assert "damaged" in str(error)
            refused += 1
        else:  # a ZIP has dates and other fields that nothing reads
            assert_same((expected, expected.diagnosis), (result, result.diagnosis))
    assert refused > 250


def test_an_array_that_is_too_short_is_damage(file, tmp_path):
    description, arrays = parts_of(file)
    samples = wt.load(file).tree.n_samples
    names = [name for name, array in arrays.items() if len(array) == samples]
    assert len(names) >= 8
    for name in names:
        with pytest.raises(wt.InputError, match="damaged"):
            wt.load(rewritten(tmp_path, description, arrays | {name: arrays[name][:-1]}))


def test_a_swapped_array_is_damage(saved, tmp_path):
    description, arrays = parts_of(saved)
    with pytest.raises(wt.InputError, match="damaged"):
        wt.load(rewritten(tmp_path, description, arrays | {"labels": arrays["labels"][::-1]}))


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("labels", lambda labels: labels[:-1]),
        ("labels", lambda labels: -labels),
        ("labels", lambda labels: labels / 2),
        ("tree.children", np.zeros_like),
        ("tree.heights", lambda heights: heights[:-1]),
        ("data.values", lambda values: values[:, :-1]),
        ("findings.silhouettes.medoids", lambda rows: rows + 18),
    ],
)
def test_shapes_are_checked_even_if_the_checksums_agree(name, change, saved, tmp_path):
    description, arrays = parts_of(saved)
    arrays[name] = change(arrays[name])
    with zipfile.ZipFile(rewritten(tmp_path, description, arrays)) as archive:
        for entry in description["arrays"]:
            entry["crc32"] = archive.getinfo(".".join(map(str, entry["keys"])) + ".npy").CRC
    with pytest.raises(wt.InputError, match="damaged"):
        wt.load(rewritten(tmp_path, description, arrays))


def test_other_files_do_not_load(saved, tmp_path):
    foreign = io.BytesIO()
    np.savez(foreign, X=X)
    for content in (saved.read_bytes()[:5000], b"", b"text", foreign.getvalue()):
        (tmp_path / "result.npz").write_bytes(content)
        with pytest.raises(wt.InputError, match="damaged"):
            wt.load(tmp_path)


@pytest.mark.parametrize("data", [NAMED, scipy.sparse.csr_array(X)], ids=["dense", "sparse"])
def test_values_over_the_limit_are_left_out_and_never_stood_in_for(data, tmp_path, monkeypatch):
    monkeypatch.setattr(omitted_values, "MOST_DATA_BYTES", 1000)
    result = wt.cluster(data)
    result.save(tmp_path / "first")
    loaded = wt.load(tmp_path / "first")
    assert loaded.lacks == ("values",)
    assert "Lacks values" in repr(loaded)
    assert "18 samples x 40 features" in repr(loaded.dataset)
    assert "data:image/png" in loaded._repr_html_()
    assert pickle.loads(pickle.dumps(loaded)).table() == result.table()
    for needs_values in (
        lambda: loaded.dataset.values,
        lambda: wt.cluster(loaded.dataset),
        lambda: wt.diagnose(loaded.dataset),
        lambda: wt.write_treeview(tmp_path / "view", loaded.dataset, loaded.tree),
        lambda: loaded.save(tmp_path / "refused", treeview=True),
        loaded.plot_heatmap,
    ):
        with pytest.raises(wt.InputError, match="too large to be saved"):
            needs_values()
    assert [path.name for path in tmp_path.iterdir()] == ["first"]
    written = loaded.save(tmp_path / "second")
    assert len(written) == 4
    for file in written:
        assert file.read_bytes() == (tmp_path / "first" / file.name).read_bytes()


def test_a_result_without_values_keeps_its_own_report_and_no_other(tmp_path, monkeypatch):
    monkeypatch.setattr(omitted_values, "MOST_DATA_BYTES", 1000)
    wt.cluster(X, 3).save(tmp_path)
    loaded, report = wt.load(tmp_path), tmp_path / "report.html"
    before = report.read_bytes()
    loaded.save(tmp_path)
    assert report.read_bytes() == before
    wt.cluster(X, 2).save(tmp_path)
    loaded.save(tmp_path)
    assert not report.exists()


def test_the_command_says_that_the_values_were_left_out(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(omitted_values, "MOST_DATA_BYTES", 1000)
    np.save(tmp_path / "data.npy", X)
    assert main(["cluster", str(tmp_path / "data.npy"), "--out", str(tmp_path / "out")]) == 0
    assert "copy of the data was left out" in capsys.readouterr().err
    assert json.loads((tmp_path / "out" / "run.json").read_text())["values_stored"] is False


@pytest.mark.parametrize("source", ["/home/ann/secret/a.csv", r"C:\secret\a.csv", "secret/a.csv/"])
def test_no_file_holds_the_senders_folders(source, tmp_path):
    result = wt.cluster(dataclasses.replace(NAMED, source=source, format="CSV"), 3)
    for file in result.save(tmp_path, treeview=True):
        assert b"secret" not in file.read_bytes()
    assert wt.load(tmp_path).dataset.source == "a.csv"


def test_the_table_tells_excel_that_it_is_utf8(saved):
    table = saved.with_name("clusters.csv")
    assert table.read_bytes().startswith(b"\xef\xbb\xbfsample,")
    assert pd.read_csv(table)["sample"].tolist() == list(NAMED.sample_names)
