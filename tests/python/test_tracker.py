"""The tracker on tables. Each event's right tracks are those that gpurtc-track found."""

import json
import pickle
import re
from xml.etree import ElementTree

import gpurtc
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from conftest import program, read_csv, run

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


@pytest.fixture
def frame(events):
    return pd.DataFrame(events[0][0])


def as_dict(frame):
    return {name: frame[name].to_numpy() for name in frame}


def packed(frame):
    ids = frame.volume_id.to_numpy("u8") << np.uint64(56) | frame.layer_id.to_numpy("u8") << 36
    return frame.drop(columns=["volume_id", "layer_id"]).assign(geometry_id=ids)


def on_device(frame):
    return {name: gpurtc.default_device().array(frame[name]) for name in frame}


FORMS = {
    "DataFrame": lambda frame: frame,
    "ids in the index": lambda frame: frame.set_index("hit_id"),
    "nullable types": lambda frame: frame.convert_dtypes(),
    "numbers as objects": lambda frame: frame.astype(object),
    "angles that are all 0": lambda frame: frame.assign(error_angle=0),
    "ids as floats": lambda frame: frame.astype(float),
    "other spellings": lambda frame: frame.rename(columns={"x": "X [mm]", "layer_id": "Layer ID"}),
    "global positions": lambda frame: frame.rename(
        columns={"x": "x_global", "y": "Global Y", "z": "global_z/mm"}
    ),
    "geometry_id": packed,
    "Arrow in chunks": lambda f: pa.concat_tables(map(pa.Table.from_pandas, (f[:50], f[50:]))),
    "dict of arrays": as_dict,
    "dict of lists": lambda frame: frame.to_dict("list") | {"event_id": 7},
    "on the device": on_device,
    "geometry_id on the device": lambda frame: on_device(packed(frame)),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_kind_of_table_gives_the_same_tracks(tracker, events, frame, form):
    tracks = tracker.run(FORMS[form](frame))
    assert np.array_equal(tracks.track_id, events[0][1])
    assert np.array_equal(tracks.covariance, tracker.run(events[0][0]).covariance)


def test_units_are_converted_on_the_device_too(tracker, events, frame):
    other = frame.drop(columns=["z", "error_rphi"])
    other = other.assign(z_cm=frame.z / 10, error_rphi_um=frame.error_rphi * 1000)
    for table in (other, on_device(other)):
        with pytest.warns(UserWarning, match="names no unit, so it is read in mm, unlike 'z_cm'"):
            tracks = tracker.run(table)
        assert np.array_equal(tracks.track_id, events[0][1])
        assert np.allclose(tracks.chi2, tracker.run(frame).chi2, rtol=0.01, atol=0.01)


@pytest.mark.parametrize(
    "label", ["eror_rphi", "Δx", "σx", "var_local0", "layer", "x_mm", "error_angle [turns]"]
)
def test_a_column_that_looks_meant_and_is_not_used_warns_the_caller(tracker, events, frame, label):
    table = frame.assign(**{label: 0.1})
    with pytest.warns(UserWarning, match=re.escape(f"{label!r} is not used")) as caught:
        results = [tracker.run(table), *tracker.run_many([table])]
    assert [warning.filename for warning in caught] == [__file__] * 2
    assert all(np.array_equal(tracks.track_id, events[0][1]) for tracks in results)


def test_the_order_of_the_rows_changes_no_track(tracker, events, frame):
    rows = np.random.default_rng(1).permutation(len(frame))
    plain, shuffled = tracker.run(frame), tracker.run(frame.iloc[rows])
    assert np.array_equal(shuffled.track_id, events[0][1][rows])
    assert np.array_equal(rows[shuffled.hit_index], plain.hit_index)


def test_an_empty_error_means_the_layers_own(tracker, frame):
    without = tracker.run(frame.drop(columns=["error_rphi", "error_along"])).chi2
    assert not np.array_equal(without, tracker.run(frame).chi2)
    empty = frame.drop(columns="error_along").assign(error_rphi=np.nan)
    for table in (empty, on_device(empty), empty.assign(error_rphi=None)):
        assert np.array_equal(tracker.run(table).chi2, without)


def test_the_arrays_agree_with_each_other_and_survive_later_events(tracker, events):
    tracks = tracker.run(events[0][0])
    tracker.run(events[1][0])
    tracks = pickle.loads(pickle.dumps(tracks))
    for index in range(len(tracks)):
        assert (
            sorted(tracks.hits_of(index)) == np.flatnonzero(tracks.track_id == index + 1).tolist()
        )
    table = tracks.table()
    for name in ("d0", "z0", "phi", "theta", "q_over_p", "chi2", "ndf"):
        assert np.array_equal(getattr(tracks, name), table[name])
    assert np.array_equal(tracks.covariance[:, 1, 3], table["cov_theta_z0"])
    assert np.array_equal(tracks.covariance, tracks.covariance.transpose(0, 2, 1))
    assert np.allclose(tracks.pt * np.cosh(tracks.eta), 1 / abs(tracks.q_over_p), rtol=1e-3)
    assert tracks.lines is None


def test_the_tracks_do_not_change_with_the_callers_table(tracker, frame):
    frame = frame.astype(dict.fromkeys(["x", "y", "z", "error_rphi", "error_along"], "f4"))
    arrays = {name: column.copy() for name, column in as_dict(frame).items()}
    expected = tracker.run(frame.copy())
    results = [tracker.run(frame), tracker.run(arrays)]
    for name, array in arrays.items():
        array[:] = 0
        frame.loc[1:, name] = 0
    for tracks in results:
        assert np.array_equal(tracks.hit_id, expected.hit_id)
        for name, array in expected._hits.arrays.items():  # which display() reads
            assert np.array_equal(tracks._hits.arrays[name], array)


def test_arrows_memory_is_not_copied(tracker, frame):
    table = pa.Table.from_pandas(frame)
    assert np.shares_memory(tracker.run(table).hit_id, table["hit_id"].chunk(0).to_numpy())


def test_a_reversed_field_and_a_beam_spot_are_obeyed(tracker, frame, simulated, tmp_path):
    hits, params = simulated / "event000000001-hits.csv", tmp_path / "params.csv"
    run(
        *(program("gpurtc-track"), "run", hits, "-o", tmp_path / "t.csv", "--params", params),
        *("--field-scale=-1", "--beam-spot=0.02,0,1"),
    )
    tracks = tracker.run(frame, field_scale=-1, beam_spot=(0.02, 0, 1))
    for name in ("d0", "q_over_p"):
        assert np.array_equal(getattr(tracks, name), read_csv(params)[name].astype("f4"))


def test_an_event_may_be_empty(tracker, frame):
    for table in (frame[:0], on_device(frame[:0])):
        tracks = tracker.run(table)
        assert (len(tracks), tracks.covariance.shape, len(tracks.table()["d0"])) == (
            0,
            (0, 5, 5),
            0,
        )


def changed(frame, row, name, value):
    column = frame[name].to_numpy(type(value), copy=True)
    column[row] = value
    return frame.assign(**{name: column})


FLAWS = {
    "no column y": lambda frame: frame.drop(columns="y"),
    "'x' and 'X' are both x": lambda frame: frame.assign(X=1),
    r"unit of the column 'z \(ft\)'": lambda frame: frame.rename(columns={"z": "z (ft)"}),
    "no column x": lambda frame: frame.rename(columns={"x": "σx"}),
    "x holds str": lambda frame: frame.astype({"x": str}),
    "y holds str in row 2": lambda frame: as_dict(frame) | {"y": [1.5, None, "3"]},
    "differ in length.* y has 3": lambda frame: as_dict(frame) | {"y": [1, 2, 3]},
    "layer_id is 2.5 in row 5": lambda frame: changed(frame, 5, "layer_id", 2.5),
    "hit_id is nan in row 5": lambda frame: changed(frame, 5, "hit_id", np.nan),
    "hit_id is 9223372036854775808 in row 5": lambda f: changed(f, 5, "hit_id", np.uint64(2**63)),
    "in both row 0 and row 5": lambda frame: changed(frame, 5, "hit_id", int(frame.hit_id[0])),
    "volume_id 99 .* row 5": lambda frame: changed(frame, 5, "volume_id", 99),
    "no layer for the hit in row 5": lambda frame: on_device(changed(frame, 5, "volume_id", 99)),
    "index 5 is not finite": lambda frame: changed(frame[::-1], 5, "x", np.nan),
    "in several volumes": lambda frame: frame.drop(columns="volume_id"),
    "several events": lambda frame: frame.assign(event_id=frame.hit_id % 2),
    "no named columns": lambda frame: frame.to_numpy(),
}


@pytest.mark.parametrize("message", FLAWS)
def test_a_flaw_is_named_and_the_next_event_works(tracker, events, frame, message):
    with pytest.raises(gpurtc.ArgumentError, match=message):
        tracker.run(FLAWS[message](frame))
    assert np.array_equal(tracker.run(frame).track_id, events[0][1])


def test_planes_from_a_detector_file_give_lines_and_need_no_volume(tmp_path):
    plane = {"volume_id": 3, "shape": "plane", "along_min": -15, "along_max": 15, "material": 0.001}
    plane |= {"resolution_rphi": 0.004, "resolution_along": 0.004}
    detector = {
        "version": 2,
        "momentum": 5,
        "beam_spot": {"sigma_xy": 3, "sigma_z": 1},
        "field": [{"z": 0, "bz": 0}],
        "layers": [plane | {"layer_id": 9 - i, "position": 100 * (i + 1)} for i in range(6)],
    }
    (tmp_path / "telescope.json").write_text(json.dumps(detector))
    tracker = gpurtc.Tracker(tmp_path / "telescope.json")
    z = 100.0 * np.arange(1, 7)
    hits = pd.DataFrame(
        {"x": 1 + 0.001 * z, "y": -2 - 0.0005 * z, "z": z, "plane": range(9, 3, -1)}
    )
    for table in (hits, on_device(hits)):
        tracks = tracker.run(table)
        assert tracks.track_id.tolist() == [1] * 6
        assert np.allclose(tracks.lines, [[1, -2, 0.001, -0.0005]], rtol=1e-3)
        assert tracks.line_covariance[0, 0, 2] == tracks.table()["cov_slope_x_x"][0] < 0


def test_an_unknown_detector_is_named():
    with pytest.raises(gpurtc.Error, match="atlas"):
        gpurtc.Tracker("atlas")


def test_the_generator_keeps_order_and_takes_events_only_as_needed(tracker, events, frame):
    taken = []

    def source():
        for number in range(1000):
            taken.append(number)
            yield on_device(frame) if number == 2 else events[number % 2][0]

    results = tracker.run_many(source(), in_flight=3)
    for number in range(4):
        assert np.array_equal(next(results).track_id, events[number % 2][1])
    results.close()
    assert 4 + 2 <= len(taken) <= 4 + 3


def test_the_generator_yields_the_events_before_a_bad_one(tracker, frame):
    results = tracker.run_many([frame, frame, frame.drop(columns="x"), frame])
    assert len(next(results)) == len(next(results)) > 0
    with pytest.raises(gpurtc.ArgumentError, match="no column x"):
        next(results)


def test_a_notebook_gets_the_display_and_the_efficiency_plots(tracker, frame, simulated, tmp_path):
    tracks = tracker.run(frame)
    assert f"{len(tracks)} tracks" in "".join(
        ElementTree.fromstring(tracks.display()._repr_svg_()).itertext()
    )
    truth, particles = (simulated / f"event000000001-{n}.csv" for n in ("truth", "particles"))
    command = ("score", "--json", truth, simulated / "tracks.csv")
    expected = json.loads(run(program("gpurtc-track"), *command).stdout)
    for score in (tracks.score(truth), tracks.score(pd.read_csv(truth), pd.read_csv(particles))):
        assert score.figures["score"] == expected["score"] > 0.8
        assert score.figures["efficiency"] == expected["efficiency"]
        score.save(tmp_path / "score.svg")
        assert "fficiency" in "".join(
            ElementTree.parse(tmp_path / "score.svg").getroot().itertext()
        )


def test_the_truth_may_have_ids_in_its_index(tracker, frame, simulated):
    tracks, truth = tracker.run(frame), pd.read_csv(simulated / "event000000001-truth.csv")
    expected = tracks.score(truth).figures
    for table in (
        truth.set_index(["particle_id", "hit_id"]),
        truth.set_index("hit_id", drop=False),
    ):
        assert tracks.score(table).figures == expected


def test_truth_in_a_parquet_file_is_refused_with_a_remedy_for_python(tracker, frame, tmp_path):
    frame.to_parquet(tmp_path / "truth.parquet")
    with pytest.raises(
        gpurtc.Error, match=r"truth\.parquet.* Parquet file[^;]*; read it into a table"
    ):
        tracker.run(frame).score(tmp_path / "truth.parquet")
