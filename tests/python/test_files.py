"""python -m gpurtc.track."""

import json
import re
import signal
import sys
from pathlib import Path

import awkward as ak
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import uproot
from conftest import program, read_csv, run
from gpurtc._tracks import FIT_STATUSES
from gpurtc.track import __main__ as command
from gpurtc.track._writers import open_writer
from pyarrow import feather


@pytest.fixture(autouse=True)
def track(tmp_path, monkeypatch, tracker, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(command, "Tracker", lambda _detector: tracker)

    def track(*arguments, status=0):
        assert command.main(list(map(str, arguments))) == status, capsys.readouterr().err
        return capsys.readouterr().err

    return track


@pytest.fixture
def frames(events):
    return [pd.DataFrame(hits) for hits, _ in events]


def joined(frames):
    return pd.concat([frame.assign(event_id=number) for number, frame in enumerate(frames, 1)])


def lists(frames):
    columns = {name: [frame[name].to_numpy() for frame in frames] for name in frames[0]}
    return {"event_id": np.uint32([1, 2]), **columns}


def each_event(frames, suffix, write):
    paths = [f"event{number:09d}-hits: é{suffix}" for number in (1, 2)]
    for frame, path in zip(frames, paths, strict=True):
        write(frame, Path(path))
    return paths


def root(path, maker, columns):
    with uproot.recreate(path) as file:
        getattr(file, maker)("some/hits", columns)


def stream(path, table, rows=100):
    with pa.ipc.new_stream(path, table.schema) as writer:
        writer.write_table(table, max_chunksize=rows)


def jagged(frames):
    return {k: v if k == "event_id" else ak.Array(v) for k, v in lists(frames).items()}


def flat(frames):
    return {name: column.to_numpy() for name, column in joined(frames).items()}


def without_ids(columns):
    return {name: column for name, column in columns.items() if name != "event_id"}


def numbered_by_index(frames):
    return pd.DataFrame(without_ids(lists(frames)), pd.RangeIndex(1, 3, name="event_id"))


def partitioned(frame, name="event_id"):
    frame.rename(columns={"event_id": name}).to_parquet("in", partition_cols=[name])
    return sorted(Path().glob("in/*/*"))


def counting(frame):
    assert frame.hit_id.tolist() == list(range(1, len(frame) + 1))
    return frame.drop(columns="hit_id").set_index(pd.RangeIndex(1, len(frame) + 1, name="hit_id"))


INPUTS = {
    "a file an event": lambda f: each_event(f, ".parquet", pd.DataFrame.to_parquet),
    "ids as pandas' index": lambda f: each_event(map(counting, f), ".PQ", pd.DataFrame.to_parquet),
    "events mixed": lambda f: (
        joined(f).sort_values("hit_id", kind="stable").to_parquet("in.parquet")
    ),
    "awkward's entries as events": lambda f: ak.to_dataframe(
        ak.zip(without_ids(jagged([f[0][:0], *f])))
    ).to_parquet("in.parquet"),
    "one entry in each file": lambda f: each_event(
        f, ".pq", lambda one, p: ak.to_dataframe(ak.zip(without_ids(jagged([one])))).to_parquet(p)
    ),
    "lists": lambda f: pq.write_table(pa.table(lists(f)), "in.parquet", row_group_size=1),
    "lists with ids as pandas' index": lambda f: numbered_by_index(f).to_parquet(
        "in.parquet", row_group_size=1
    ),
    "the same in Feather": lambda f: numbered_by_index(f).to_feather("in.feather", chunksize=1),
    "lists with an event_id for each hit": lambda f: pq.write_table(
        pa.table(lists([one.assign(event_id=n) for n, one in enumerate(f, 1)])), "in.parquet"
    ),
    "partitions": lambda f: partitioned(joined(f)),
    "partitions of lists": lambda f: partitioned(pd.DataFrame(lists(f)), "Event Nr"),
    "Feather from pandas": lambda f: each_event(
        map(counting, f), ".feather", pd.DataFrame.to_feather
    ),
    "Arrow in batches": lambda f: feather.write_feather(
        pa.table({"note": ["unused"] * len(joined(f)), **flat(f)}), "in.ipc", "zstd", chunksize=100
    ),
    "Arrow of lists": lambda f: feather.write_feather(
        pa.table(lists(f)), "in.arrow", "uncompressed", chunksize=1
    ),
    "an Arrow stream": lambda f: stream("in.arrows", pa.table(flat(f))),
    "a stream of lists, named as a file": lambda f: stream("in.arrow", pa.table(lists(f))),
    "awkward's Feather": lambda f: ak.to_feather(ak.Array(flat(f)), "in.feather"),
    "awkward's Feather of lists": lambda f: ak.to_feather(ak.Array(jagged(f)), "in.feather"),
    "awkward's Parquet": lambda f: ak.to_parquet(ak.Array(flat(f)), "in.parquet"),
    "awkward's Parquet of lists": lambda f: ak.to_parquet(ak.Array(jagged(f)), "in.parquet"),
    "awkward's lists in a stream": lambda f: stream(
        "in.arrows", ak.to_arrow_table(ak.Array(jagged(f))), 1
    ),
    "a TTree": lambda f: root("in.root", "mktree", flat(f)),
    "a TTree of lists": lambda f: root("in.root", "mktree", jagged(f)),
    "an RNTuple of lists": lambda f: root("in.root", "mkrntuple", jagged(f)),
    "npz": lambda f: np.savez_compressed("in.npz", **flat(f)),
    "npy": lambda f: each_event(f, ".npy", lambda frame, p: np.save(p, frame.to_records())),
}


def assert_same(found, path):
    expected = read_csv(path)
    assert set(expected.dtype.names) <= set(found)
    for name in expected.dtype.names:
        column = np.asarray(found[name])
        if name == "fit_status" and column.dtype.kind == "u":
            column = np.array(["good", "poor", "failed", "heavy"])[column]
        assert np.array_equal(column, expected[name].astype(column.dtype)), name


@pytest.mark.parametrize("form", INPUTS)
def test_every_input_gives_the_tracks_of_gpurtc_track(track, frames, simulated, form):
    written = INPUTS[form](frames)
    paths = written if isinstance(written, list) else list(Path().iterdir())
    assert track(*paths, "-o", "out.npz") == ""
    assert_same(np.load("out.npz"), simulated / "tracks.csv")


def test_names_and_units_are_read_as_by_gpurtc_track(track, frames):
    hits = joined(frames).rename(
        columns={"event_id": "event_no", "y": "y_global", "layer_id": "Plane"}
    )
    converted = {
        "x_global_cm": hits.x / 10,
        "Global Z/m": hits.z / 1000,
        "σ_rφ [µm]": hits.error_rphi * 1000,
        "along_err_mm": hits.error_along,
        "error_angle (°)": 2.0,
    }
    unused = {"x": 0.0, "Δx": 0.1, "eror_rphi": 0.2, "evt": 0, "charge": 1}
    hits = hits.drop(columns=["z", "error_rphi", "error_along"]).assign(**converted, **unused)
    hits.to_csv("in.csv", index=False)
    hits.to_parquet("in.parquet")
    done = run(program("gpurtc-track"), "run", "in.csv", "-o", "t.csv", "--params", "p.csv")
    said = track("in.parquet", "-o", "t.npz", "--params", "p.npz")
    assert_same(np.load("t.npz"), "t.csv")
    assert_same(np.load("p.npz"), "p.csv")

    def notes(text):
        return sorted(re.findall(r"in\.\w+: (the column[^;\n]*)", text))

    assert notes(said) == notes(done.stderr)
    assert len(notes(said)) == 5


def read_back(path, tree):
    if path.endswith(".npy"):
        return pd.DataFrame(np.load(path))
    if path.endswith(".npz"):
        return np.load(path)
    table = {
        ".parquet": lambda: ak.from_parquet(path),
        ".feather": lambda: ak.from_arrow(feather.read_table(path)),
        ".arrows": lambda: ak.from_arrow(pa.ipc.open_stream(path).read_all()),
        ".root": lambda: uproot.open(path)[tree].arrays(),
    }[Path(path).suffix]()
    event_ids = ak.broadcast_arrays(table["event_id"], table["track_id"])[0]
    columns = {name: table[name] for name in table.fields if name != "count"}
    columns["event_id"] = event_ids
    return {k: (ak.flatten(v) if v.ndim > 1 else v).to_numpy() for k, v in columns.items()}


@pytest.mark.parametrize(
    ("suffix", "layout"),
    [(s, layout) for s in ("parquet", "feather", "arrows", "root") for layout in ("rows", "lists")]
    + [("npz", "rows"), ("npy", "rows")],
)
def test_every_output_has_the_columns_of_gpurtc_track(track, frames, simulated, suffix, layout):
    joined(frames).to_parquet("in.parquet")
    track("in.parquet", "-o", f"t.{suffix}", "--params", f"p.{suffix}", "--layout", layout)
    assert_same(read_back(f"t.{suffix}", "tracks"), simulated / "tracks.csv")
    assert_same(read_back(f"p.{suffix}", "params"), simulated / "params.csv")
    assert len(list(Path().iterdir())) == 3


def test_collidermls_layout_comes_back_as_lists(frames, events):
    """It has no hit_id, narrow integers, and columns that the tracker must not need."""
    narrow = [
        f.drop(columns="hit_id").astype({"volume_id": "u1", "layer_id": "u2"}) for f in frames
    ]
    columns = lists([narrow[0], narrow[1][:0]]) | {"particle_ids": [[[1], [2, 3]], []]}
    pq.write_table(pa.table(columns), "train-00000-of-01000.parquet")
    done = run(sys.executable, "-m", "gpurtc.track", *Path().iterdir(), "-o", "t.parquet", "--json")
    assert json.loads(done.stdout)["tracks"] == events[0][1].max()
    table = pq.read_table("t.parquet")
    assert table.schema.metadata[b"gpurtc_version"] == b"1"
    assert table.to_pydict() == {
        "event_id": [1, 2],
        "hit_id": [list(range(len(frames[0]))), []],
        "track_id": [events[0][1].tolist(), []],
    }


@pytest.mark.parametrize("has_lists", [False, True])
def test_parquet_events_of_any_size_are_joined_whole(has_lists):
    """The offsets in the footer grow from one byte to four on the way."""
    random = np.random.default_rng(7)
    sizes = [0, 1, 300_000, 0, *random.integers(0, 3000, 150)]
    written = [
        {
            "track_id": np.arange(size),
            "phi": random.random(size, np.float32),
            "fit_status": random.choice(FIT_STATUSES, size),
        }
        for size in sizes
    ]
    writer = open_writer(Path("p.parquet"), "params", has_lists)
    for event_id, columns in enumerate(written):
        writer.append(writer.prepare(event_id, columns))
    writer.close()
    writer.commit()
    file = pq.ParquetFile("p.parquet")
    assert file.metadata.num_rows == (len(sizes) if has_lists else sum(sizes))
    for event_id, columns in enumerate(written):
        for name, values in file.read_row_group(event_id).to_pydict().items():
            if name == "event_id":
                assert set(values) <= {event_id}
            else:
                assert (values[0] if has_lists else values) == columns[name].tolist()


def test_each_event_can_have_a_file_and_a_repeated_id_gets_a_free_one(track, frames, events):
    first, _ = INPUTS["a file an event"](frames)
    frames[1].to_parquet("copy of event 1.parquet")
    assert "is now 0" in track(first, "copy of event 1.parquet", "-o", "{event}-tracks.parquet")
    for number, (_, track_ids) in zip((1, 0), events, strict=True):
        table = pq.read_table(f"event{number:09d}-tracks.parquet")
        assert np.array_equal(table["track_id"], track_ids)


@pytest.mark.parametrize("suffix", ["parquet", "arrow", "arrows", "root", "npz", "npy"])
def test_a_missing_or_damaged_file_is_named(track, suffix):
    name = f"in.{suffix}"
    assert f"cannot read {name}: No such file" in track(name, "-o", "out.npz", status=1)
    for content in (b"", b"hit_id,x,y,z\n" * 99):
        Path(name).write_bytes(content)
        assert f"{name}: " in track(name, "-o", "out.npz", status=1)


def test_an_arrow_file_that_is_cut_short_or_whose_lists_overrun_is_refused(track, frames):
    feather.write_feather(pa.table(lists(frames)), "whole.arrow", "uncompressed")
    whole = Path("whole.arrow").read_bytes()
    first, both = len(frames[0]), len(joined(frames))
    ends, wrong = (np.int32([0, end, both]).tobytes() for end in (first, 1 << 30))
    assert ends in whole
    for content in (whole[: len(whole) // 2], whole.replace(ends, wrong)):
        Path("in.arrow").write_bytes(content)
        assert "cannot read in.arrow: " in track("in.arrow", "-o", "out.npz", status=1)


def test_an_event_with_no_track_can_stand_between_others_in_an_arrow_file(track, frames, events):
    columns = lists([frames[0], frames[0][:0], frames[1]]) | {"event_id": [1, 2, 3]}
    feather.write_feather(pa.table(columns), "in.arrow")
    track("in.arrow", "-o", "t.arrow", "--params", "p.arrow")
    table = feather.read_table("p.arrow")
    assert table.schema.metadata[b"gpurtc_version"] == b"1"
    counts = [len(statuses) for statuses in table["fit_status"]]
    assert counts == [events[0][1].max(), 0, events[1][1].max()]


@pytest.mark.parametrize("suffix", ["parquet", "arrow", "root", "npz"])
def test_a_bad_event_is_named_and_the_old_output_stays(track, frames, suffix):
    joined([frames[0], frames[1].assign(volume_id=99)]).to_parquet("in.parquet")
    Path(f"out.{suffix}").write_text("earlier")
    assert "in.parquet, event 2: the detector" in track(
        "in.parquet", "-o", f"out.{suffix}", status=1
    )
    assert Path(f"out.{suffix}").read_text() == "earlier"
    assert len(list(Path().iterdir())) == 2


def test_wrong_outputs_and_inputs_are_refused(track, frames):
    frames[0].to_parquet("in.parquet")
    frames[0].drop(columns="z").to_parquet("flat.parquet")
    joined(frames)[:0].to_parquet("empty.parquet")
    joined(frames)[:0].to_feather("empty.feather")
    frames[0].assign(event_id=np.uint64(2**63)).to_parquet("huge.parquet")
    ak.to_feather(ak.Array(jagged(frames))[:0], "none.feather")
    Path("old.feather").write_bytes(b"FEA1" + bytes(99) + b"FEA1")
    Path("link.parquet").symlink_to("in.parquet")
    Path("kept.npz").touch(0o444)
    with uproot.recreate("two.root") as file:
        for name in ("one", "two"):
            file.mktree(name, flat(frames))
    for arguments, message in {
        "in.parquet -o link.parquet": "is an input",
        "in.parquet -o kept.npz": "write-protected",
        "in.parquet -o a.npz --params ./a.npz": "two outputs",
        "in.parquet -o none/a.npz": "no folder none",
        "in.parquet -o a.csv": "use gpurtc-track run",
        "flat.parquet -o a.npz": "flat.parquet: the hits have no column z",
        "empty.parquet -o a.npz": "no event in empty.parquet",
        "empty.feather -o a.npz": "no event in empty.feather",
        "huge.parquet -o a.npz": "event_id is 9223372036854775808 in row 0",
        "none.feather -o a.npz": "no event in none.feather",
        "old.feather -o a.npz": "old.feather: it has version 1 of Feather",
        "two.root -o a.npz": "name one of one, two with --tree",
    }.items():
        assert message in track(*arguments.split(), status=1)
    track("two.root", "--tree", "two", "-o", "a.npz")


def test_events_of_many_hits_and_no_track_are_warned_of(track, frames):
    one_layer = frames[0].query("volume_id == 8 and layer_id == 2").drop(columns="hit_id")
    many = one_layer.sample(100, replace=True, random_state=1)
    joined([many[:99], many, many]).to_parquet("in.parquet")
    first, last = track("in.parquet", "-o", "out.npz").splitlines()
    assert "in.parquet, event 2: no track was found among its 100 hits" in first
    assert "in 2 events" in last


def test_pandas_note_of_an_index_is_void_once_rows_are_dropped(track, frames):
    pq.write_table(pa.Table.from_pandas(numbered_by_index(frames))[1:], "in.parquet")
    track("in.parquet", "-o", "out.npz")
    assert set(np.load("out.npz")["event_id"]) == {0}


def test_an_options_value_may_start_with_a_minus(track, tracker, frames):
    frames[0].to_parquet("in.parquet")
    options = ("--beam-spot", "-0.1,0,0", "--field-scale", "-1e0")
    track("in.parquet", "-o", "t.npz", "--params", "p.npz", *options)
    expected = tracker.run(frames[0], beam_spot=(-0.1, 0, 0), field_scale=-1)
    assert np.array_equal(np.load("p.npz")["d0"], expected.d0)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_job_that_is_told_to_end_leaves_no_file(frames, number):
    frames[0].to_parquet("in.parquet")
    code = f"""if True:
        import os, runpy, signal, gpurtc._tracker
        class Ending:
            def __init__(self, detector): pass
            def run(self, hits, **conditions): os.kill(os.getpid(), {number:d})
        gpurtc._tracker.Tracker = Ending
        signal.signal({number:d}, signal.SIG_DFL)
        runpy.run_module("gpurtc.track", run_name="__main__")
    """
    run(sys.executable, "-c", code, "in.parquet", "-o", "out.npz", status=-number)
    assert list(Path().iterdir()) == [Path("in.parquet")]
