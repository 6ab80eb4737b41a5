"""Other libraries' arrays and streams, on the stand-in driver. test_gpu.py has the real ones."""

import sys
from types import SimpleNamespace

import gpurtc
import producers
import pytest
from conftest import SAXPY
from producers import Current, DLPack, Exchange, Interface, LikeCuPy, LikeOldTorch

KINDS = (Interface, DLPack, Exchange, LikeCuPy, LikeOldTorch)
WITH_CURRENT_STREAM = (Exchange, LikeCuPy, LikeOldTorch)


@pytest.fixture(autouse=True)
def libraries(monkeypatch):
    monkeypatch.setitem(sys.modules, "cupy", producers.cupy)
    monkeypatch.setitem(sys.modules, "torch", producers.torch)
    monkeypatch.setattr(Current, "stream", None)


@pytest.fixture
def launch(driver):
    kernel = gpurtc.compile(SAXPY, device=driver.device)["saxpy"]

    def launch(x, y, **keywords):
        driver.calls()
        kernel.launch(2.0, x, y, 4, items=4, **keywords)

    return launch


@pytest.mark.parametrize("kind", KINDS)
def test_an_array_is_used_in_place(driver, launch, kind):
    x, y = kind(driver.device), kind(driver.device, (2, 2), offset=16)
    launch(x, y)
    assert driver.parameters("fPPI") == (2.0, x.address, y.address, 4)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("flaw", "reason"),
    [
        ({"dtype": "f8"}, "another type"),
        ({"dtype": "i4"}, "another type"),
        ({"shape": (2, 2), "strides": (1, 2)}, "not contiguous"),
        ({"offset": 2}, "no multiple of 4"),
    ],
)
def test_a_wrong_array_is_refused_before_any_launch(driver, launch, kind, flaw, reason):
    launch(kind(driver.device), kind(driver.device))
    with pytest.raises(TypeError, match=rf"argument 3 of saxpy is `float \*y`.*{reason}"):
        launch(kind(driver.device), kind(driver.device, **flaw))
    assert driver.calls() == []


@pytest.mark.parametrize("kind", [Interface, DLPack, Exchange])
def test_the_stride_of_a_dimension_of_one_does_not_count(driver, launch, kind):
    y = kind(driver.device, (2, 1, 2), strides=(2, 77, 1))
    launch(None, y)
    assert driver.parameters("fPPI")[1:3] == (0, y.address)


@pytest.mark.parametrize("kind", KINDS)
def test_an_array_on_another_gpu_is_refused(driver, launch, kind):
    with pytest.raises(TypeError, match="on device 1, and the program on device 0"):
        launch(kind(gpurtc.Device(1, backend="cuda")), None)


def test_an_array_of_another_back_end_is_refused(driver, launch, saxpy):
    with pytest.raises(TypeError, match="on a cuda device, and the program on opencl"):
        saxpy.launch(2.0, Interface(driver.device), None, 0, items=1)
    with pytest.raises(TypeError, match="another kind of device, and the program on cuda:0"):
        launch(gpurtc.default_device().zeros(4, "f4"), None)
    on_amd = DLPack(driver.device)
    on_amd.place = (producers.ROCM, 0)
    with pytest.raises(TypeError, match="on a hip device"):
        launch(on_amd, None)


def test_managed_memory_serves_any_gpu(driver, launch):
    x = DLPack(driver.device)
    x.place = (producers.MANAGED, 1)
    launch(x, None)
    assert driver.parameters("fPPI")[1] == x.address


@pytest.mark.parametrize("flags", [1, 2])
def test_a_read_only_or_copied_array_serves_only_a_const_pointer(driver, launch, flags):
    packed = DLPack(driver.device)
    packed.flags = flags
    for array in (packed, Interface(driver.device, more={"is_read_only": True})):
        launch(array, None)
        with pytest.raises(TypeError, match="read-only"):
            launch(None, array)


@pytest.mark.parametrize(
    ("more", "reason"),
    [
        ({"mask": object()}, "mask"),
        ({"stream": 0}, "stream 0"),
        ({"typestr": ">f4"}, "cannot read"),
    ],
)
def test_what_the_interface_cannot_express_is_refused(driver, launch, more, reason):
    with pytest.raises(TypeError, match=f"float \\*x.*{reason}"):
        launch(Interface(driver.device, more=more), None)


@pytest.mark.parametrize("kind", WITH_CURRENT_STREAM)
def test_a_launch_runs_on_the_librarys_current_stream_with_no_wait(driver, launch, kind):
    streams = {"first": gpurtc.Stream(driver.device), "second": gpurtc.Stream(driver.device)}
    x, y = kind(driver.device), kind(driver.device)
    for name in ("first", "second", "default"):
        Current.stream = streams.get(name)
        launch(x, y)
        assert driver.calls(**streams) == [f"launch {name}"]


def test_a_launch_runs_on_the_stream_that_the_interface_names(driver, launch):
    theirs = gpurtc.Stream(driver.device)
    launch(Interface(driver.device), Interface(driver.device, stream=theirs))
    assert driver.calls(theirs=theirs) == ["launch theirs"]
    launch(Interface(driver.device, more={"stream": 1}), None)
    assert driver.calls() == ["launch default"]


def test_other_streams_are_joined_before_and_after(driver, launch):
    streams = {"ours": gpurtc.Stream(driver.device), "theirs": gpurtc.Stream(driver.device)}
    x, y = (Interface(driver.device, stream=streams["theirs"]) for _ in range(2))
    joined = ["mark theirs", "follow ours", "launch ours", "mark ours", "follow theirs"]
    launch(x, y, stream=streams["ours"])
    assert driver.calls(**streams) == joined
    launch(Interface(driver.device, stream=streams["ours"]), y)
    assert driver.calls(**streams) == joined


def test_streams_of_other_libraries_can_be_named(driver, launch, saxpy):
    theirs = gpurtc.Stream(driver.device)
    with pytest.raises(TypeError, match="on the program's device"):
        saxpy.launch(2.0, None, None, 0, items=1, stream=SimpleNamespace(ptr=theirs.native))
    with pytest.raises(TypeError, match="OpenCL takes no other"):
        gpurtc.Event().record(SimpleNamespace(ptr=theirs.native))
    for stream in (
        SimpleNamespace(ptr=theirs.native),
        SimpleNamespace(cuda_stream=theirs.native),
        SimpleNamespace(__cuda_stream__=theirs.__cuda_stream__),
    ):
        launch(None, None, stream=stream)
        assert driver.calls(theirs=theirs) == ["launch theirs"]


@pytest.mark.parametrize("major", [1, None])
def test_dlpack_is_told_the_stream_and_released_after_the_kernel(driver, launch, major):
    x, ours = DLPack(driver.device), gpurtc.Stream(driver.device)
    x.major = major
    for stream, number, name in ((None, 1, "default"), (ours, ours.native, "ours")):
        producers.released.clear()
        launch(x, None, stream=stream)
        assert (x.asked, len(producers.released)) == (number, 1)
        assert driver.calls(ours=ours) == [f"launch {name}", f"wait {name}"]


def test_a_later_major_version_of_dlpack_is_refused_and_released(driver, launch):
    x = DLPack(driver.device)
    x.major = 2
    producers.released.clear()
    with pytest.raises(TypeError, match="version 2 of DLPack"):
        launch(x, None)
    assert len(producers.released) == 1


def test_a_graph_records_foreign_arrays_and_keeps_them(driver, launch):
    x = Interface(driver.device, stream=gpurtc.Stream(driver.device))
    references = sys.getrefcount(x)
    launch(None, None)
    with gpurtc.Graph(driver.device) as graph:
        launch(x, None, stream=graph.stream)
    assert driver.calls(recording=graph.stream) == ["launch recording"]
    assert driver.parameters("fPPI")[1] == 0
    graph.launch()
    assert driver.parameters("fPPI")[1] == x.address
    assert sys.getrefcount(x) == references + 1


def test_an_own_array_has_the_interface_only_on_cuda(driver):
    interface = driver.device.zeros((2, 3), "i2").__cuda_array_interface__
    assert (interface["shape"], interface["typestr"], interface["version"]) == ((2, 3), "<i2", 3)
    assert not hasattr(gpurtc.default_device().zeros(1, "f4"), "__cuda_array_interface__")


@pytest.mark.parametrize("kind", KINDS)
def test_a_launch_keeps_no_reference(driver, launch, kind):
    x = kind(driver.device)
    launch(x, x)
    before = sys.getrefcount(x), sys.getrefcount(x.dtype)
    for _ in range(20):
        launch(x, x)
    after = sys.getrefcount(x), sys.getrefcount(x.dtype)
    assert after == before


def test_an_interface_that_describes_swapped_fields_is_refused(driver):
    text = "struct two { float a, b; }; __global__ void k(two *x) {}"
    kernel = gpurtc.compile(text, device=driver.device)["k"]
    own = driver.device.zeros(2, [("a", "f4"), ("b", "f4")])
    interface = own.__cuda_array_interface__
    foreign = SimpleNamespace(__cuda_array_interface__=interface)
    kernel.launch(foreign, items=1)
    interface["descr"] = [("a", "<f4"), ("inner", [("b", ">f4")])]
    with pytest.raises(TypeError, match="cannot read"):
        kernel.launch(foreign, items=1)
