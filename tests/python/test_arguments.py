"""What a launch takes and refuses, with real kernels."""

import array
import ctypes

import gpurtc
import numpy as np
import pytest

TEXT = """
#include <gpurtc/kernel.h>

typedef double real;
typedef struct { float weight; int32_t cell[2]; } particle;

GPURTC_KERNEL void echo(int8_t a, uint16_t b, int32_t c, uint64_t d, float e, real f,
                        GPURTC_GLOBAL int64_t *whole, GPURTC_GLOBAL real *reals)
{
    whole[0] = a, whole[1] = b, whole[2] = c, whole[3] = (int64_t)d;
    reals[0] = e, reals[1] = f;
}

GPURTC_KERNEL void shapes(particle one, float2 pair, GPURTC_GLOBAL const particle *many,
                          GPURTC_GLOBAL const float2 *pairs, GPURTC_GLOBAL const char *text,
                          GPURTC_GLOBAL const void *raw, GPURTC_GLOBAL float *out)
{
    out[0] = one.weight + (float)one.cell[1], out[1] = pair.y;
    out[2] = many ? many[1].weight : -1, out[3] = pairs ? pairs[1].x : -1;
    out[4] = text ? text[1] : -1, out[5] = raw != 0;
}
"""
PARTICLE = np.dtype([("weight", "f4"), ("cell", "i4", 2)])
ONE = np.array((1.5, (0, 2)), PARTICLE)[()]


@pytest.fixture(scope="module")
def program():
    return gpurtc.compile(TEXT)


@pytest.fixture
def echo(program):
    def echo(**given):
        values = dict.fromkeys("abcdef", 0) | given
        whole, reals = np.zeros(4, "i8"), np.zeros(2)
        program["echo"].launch(*values.values(), whole, reals, grid=1, block=1)
        return dict(zip(values, [*whole.tolist(), *reals.tolist()], strict=True))

    return echo


@pytest.fixture
def shapes(program):
    def shapes(one=ONE, pair=(1, 2), many=None, pairs=None, text=None, raw=None):
        out = np.zeros(6, "f4")
        program["shapes"].launch(one, pair, many, pairs, text, raw, out, grid=1, block=1)
        return out.tolist()

    return shapes


def test_numbers_arrive_whole_at_both_ends_of_their_range(echo):
    least = {"a": -128, "b": 0, "c": -(2**31), "d": 0, "e": -0.5, "f": -1e300}
    assert echo(**least) == least
    most = {"a": 127, "b": 65535, "c": 2**31 - 1, "d": 2**64 - 1, "e": float("inf"), "f": 0.1}
    assert echo(**most) == most | {"d": -1}


def test_numpy_scalars_and_bools_are_numbers(echo):
    given = {"a": True, "b": np.int64(7), "c": np.True_, "d": np.uint64(2**63)}
    given |= {"e": np.float64(0.25), "f": np.float32(3)}
    for _ in range(2):
        assert list(echo(**given).values()) == [1, 7, 1, -(2**63), 0.25, 3]


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *(("a", 128), ("a", -129), ("b", -1), ("b", np.int32(65536)), ("c", 2**31)),
        *(("c", 2**70), ("d", -1), ("d", 2**64), ("e", 1e39), ("f", 10**400)),
    ],
    ids=lambda value: str(value)[:12],
)
def test_a_number_out_of_range_is_refused(echo, name, value):
    with pytest.raises(TypeError, match=f" {name}`.*out of that type's range"):
        echo(**{name: value})


@pytest.mark.parametrize(
    ("name", "value"),
    [("c", 1.0), ("c", np.float32(1)), ("c", "1"), ("c", None), ("e", 1j), ("e", np.ones(1, "f4"))],
    ids=repr,
)
def test_a_value_of_another_kind_is_refused(echo, name, value):
    with pytest.raises(TypeError, match=f"of echo is `.* {name}`.*pass one"):
        echo(**{name: value})


def test_structs_vectors_and_text_arrive(shapes):
    many = np.array([(1, (0, 0)), (7, (0, 0))], PARTICLE)
    pairs = np.complex64([0, 5 + 6j])
    assert shapes(many=many, pairs=pairs, text=b"ab", raw=np.ones(1)) == [3.5, 2, 7, 5, 98, 1]
    assert shapes(pair=3 + 4j) == [3.5, 4, -1, -1, -1, 0]
    rows = np.float32([[0, 0, 0], [8, 0, 0]])
    assert shapes(many=rows, pairs=np.float32([0, 0, 9, 0]))[2:4] == [8, 9]

    class Particle(ctypes.Structure):
        _fields_ = (("weight", ctypes.c_float), ("cell", ctypes.c_int32 * 2))

    assert shapes(one=Particle(1, (0, 5)))[0] == 6


@pytest.mark.parametrize(
    ("name", "value", "reason"),
    [
        ("one", np.float64(1), "8 bytes; pass 12"),
        ("one", (1.5, 0, 2), "pass 12 bytes"),
        ("pair", (1, 2, 3), "pass 2 numbers"),
        ("many", np.zeros(2, [("weight", "f8"), ("cell", "i4", 2)]), "another type or size"),
        ("many", np.zeros(6, "f4"), "neither its elements nor its rows"),
        ("pairs", np.zeros(3, "f4"), "ends within an element"),
        ("pairs", np.zeros(2, "f8"), "another type"),
        ("text", np.zeros(2, "i4"), "another type"),
        ("raw", np.array([None]), "cannot read"),
        ("raw", np.zeros(1, "M8[s]"), "cannot be used"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_struct_or_vector_of_another_shape_is_refused(shapes, name, value, reason):
    with pytest.raises(TypeError, match=f"{name}`.*{reason}"):
        shapes(**{name: value})


@pytest.mark.parametrize(
    "fields",
    [
        [("weight", ">f4"), ("cell", "i4", 2)],
        [("weight", "f4"), ("cell", ">i4", 2)],
        [("weight", "f4"), ("inner", [("name", "O")])],
    ],
    ids=str,
)
def test_records_with_objects_or_swapped_bytes_are_refused(shapes, fields):
    records = np.zeros(2, fields)
    for given in ({"many": records}, {"raw": records}, {"one": records[0]}):
        with pytest.raises(TypeError, match="cannot read"):
            shapes(**given)
    with pytest.raises(TypeError, match="cannot hold"):
        gpurtc.default_device().array(records)


def test_the_names_of_fields_do_not_count(shapes):
    records = np.array([(1, (0, 0)), (7, (0, 2))], [("O>!", "f4"), ("Other", "i4", 2)])
    assert shapes(one=records[1], many=records)[:3] == [9, 2, 7]


def test_a_number_stands_for_a_struct_only_if_that_can_hold_it():
    kernel = gpurtc.compile("""
        #include <gpurtc/kernel.h>
        typedef struct { float a, b; } two;
        typedef struct { double a; } one;
        GPURTC_KERNEL void k(GPURTC_GLOBAL two *x, GPURTC_GLOBAL one *y) { y->a = x->b; }""")["k"]
    y = np.zeros(2)
    kernel.launch(np.complex64([3j, 0]), y, grid=1, block=1)
    assert y[0] == 3
    with pytest.raises(TypeError, match="x`.*neither its elements nor its rows"):
        kernel.launch(np.zeros((1, 2)), y, grid=1, block=1)


@pytest.mark.parametrize("name", ["float3", "point"])
def test_vectors_of_three_need_rows_of_their_own_size(name):
    kernel = gpurtc.compile(f"""
        #include <gpurtc/kernel.h>
        typedef float3 point;
        GPURTC_KERNEL void k(GPURTC_GLOBAL {name} *x, GPURTC_GLOBAL float4 *y)
        {{ y->x = x[1].x; }}""")["k"]
    right, wrong = (4, 3) if gpurtc.default_device().backend == "opencl" else (3, 4)
    numbers, y = np.arange(12, dtype="f4"), np.zeros((4, 3), "f4")
    kernel.launch(numbers.reshape(-1, right), y, grid=1, block=1)
    assert y[0, 0] == right
    with pytest.raises(TypeError, match="x`.*rows end within an element"):
        kernel.launch(numbers.reshape(-1, wrong), y, grid=1, block=1)


def read_only(values):
    values.flags.writeable = False
    return values


@pytest.mark.parametrize(
    ("y", "reason"),
    [
        (np.zeros(4), "float64.*another type"),
        (np.zeros(4, "u4"), "another type"),
        (np.zeros(2, "c8"), "another type"),
        (np.zeros(4, ">f4"), "cannot read"),
        (np.zeros(8, "f4")[::2], "not contiguous"),
        (np.zeros((2, 2), "f4", order="F"), "not contiguous"),
        (read_only(np.zeros(4, "f4")), "read-only"),
        ([0.0] * 4, "pass an array"),
        (4096, "pass an array"),
        (np.float32(1), "pass an array"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_wrong_array_is_a_type_error_that_names_the_parameter(saxpy, y, reason):
    with pytest.raises(TypeError, match=rf"argument 3 of saxpy is `float \*y`.*{reason}"):
        saxpy.launch(2.0, np.ones(4, "f4"), y, 4, items=4)


def test_a_column_of_a_table_is_refused_with_the_way_to_an_array(saxpy):
    column = pytest.importorskip("pandas").Series([1], dtype="f4")
    with pytest.raises(TypeError, match=r"got a Series, whose to_numpy\(\).*pass an array"):
        saxpy.launch(2.0, column, None, 0, items=1)


def test_any_buffer_serves_and_a_const_one_may_be_read_only(saxpy):
    y = array.array("f", [1, 1])
    saxpy.launch(2.0, read_only(np.float32([1, 2])), y, 2, items=2)
    assert y.tolist() == [3, 5]


def test_an_array_on_the_host_serves_through_dlpack(saxpy):
    class Wrapped:
        def __init__(self, values):
            self.__dlpack__, self.__dlpack_device__ = values.__dlpack__, values.__dlpack_device__

    y = np.ones(2, "f4")
    saxpy.launch(2.0, Wrapped(np.float32([1, 2])), Wrapped(y), 2, items=2)
    assert y.tolist() == [3, 5]


def test_one_array_may_be_given_twice_but_not_in_part(saxpy):
    y = np.float32([1, 2, 3])
    saxpy.launch(2.0, y, y, 3, items=3)
    assert y.tolist() == [3, 6, 9]
    with pytest.raises(TypeError, match="partly overlaps argument 2"):
        saxpy.launch(2.0, y[:2], y[1:], 2, items=2)


def test_an_empty_launch_does_nothing(saxpy):
    y = np.ones(1, "f4")
    for shape in ({"items": 0}, {"items": (1, 0)}, {"grid": (1, 1, 0)}):
        saxpy.launch(2.0, y, y, 1, **shape)
    saxpy.launch(2.0, y[:0], y[:0], 0, items=1)
    assert y == 1


@pytest.mark.parametrize(
    ("keywords", "reason"),
    [
        ({}, "either items= or grid="),
        ({"items": 1, "grid": 1}, "either items= or grid="),
        ({"items": -1}, "items= .* is -1"),
        ({"items": 1.5}, "items= .* is 1.5"),
        ({"grid": (1, 1, 1, 1)}, "up to three"),
        ({"grid": 2**32}, "grid="),
        ({"items": 1, "block": 0}, "positive"),
        ({"items": 1, "stream": 5}, "stream="),
        ({"items": 1, "threads": 2}, "no keyword threads"),
    ],
    ids=str,
)
def test_a_wrong_keyword_is_refused(saxpy, keywords, reason):
    with pytest.raises(TypeError, match=reason):
        saxpy.launch(2.0, None, None, 0, **keywords)


def test_a_missing_argument_is_named(saxpy):
    with pytest.raises(TypeError, match="takes 4 arguments, but got 3: nothing for `.* n`"):
        saxpy.launch(2.0, None, None, items=1)
