"""Turns an instruction into a step: the emulator's own, or ours where it has none or a wrong one.

None of ours does arithmetic on a kernel's data.
"""

import ctypes
import itertools
from collections.abc import Callable
from functools import partial
from typing import Any

from test.mockgpu.amd import emu

# A function, the places in a wavefront's list of the memories that it takes, and whether it is a
# barrier. The list starts with the scalar and the vector registers.
Step = tuple[Callable[..., None], tuple[int, ...], bool]
Memory = ctypes.c_uint64

FIRST_VECTOR_REGISTER = 256
FIRST_HIGH_REGISTER = FIRST_VECTOR_REGISTER + 128
RDNA_M0 = 125
SHARED_BASE = 235
INDEX_SOURCE, INDEX_DESTINATION = 1, 8
GLOBAL_SEGMENT, NO_SCALAR_ADDRESS = 2, 0x7F
# The emulator has no caches, and does not know the instructions that keep them coherent.
CACHE_INSTRUCTIONS = {"BUFFER_INV", "BUFFER_WBL2"}
RDNA_CACHE_INSTRUCTIONS = {0xE0AC0000, 0xE0B00000}  # buffer_gl0_inv, buffer_gl1_inv

# On gfx942 the bit that makes an atomic return its old value is sc0. The emulator looks for glc.
for kind in (emu.irc.GLOBAL, emu.irc.FLAT):
    kind.glc = property(lambda instruction: instruction.sc0)


def words(memory: Memory) -> Any:
    return ctypes.cast(memory.value, ctypes.POINTER(ctypes.c_uint32))


def active_lanes(width: int, scalars: Memory) -> list[int]:
    mask = ctypes.c_uint64.from_address(scalars.value + 4 * emu.EXEC_LO.offset).value
    return [lane for lane in range(width) if mask >> lane & 1]


def row(register: Any, width: int) -> int:
    """Where a vector register's first lane is."""
    if register.offset < FIRST_VECTOR_REGISTER:
        raise ValueError(f"{register!r} is not a vector register")
    return int(register.offset - FIRST_VECTOR_REGISTER) * width


def pass_over(size: int, scalars: Memory) -> None:
    ctypes.c_uint64.from_address(scalars.value + 4 * emu.PC_LO_IDX).value += size


def read_counter(destination: int, scalars: Memory) -> None:
    """s_getpc_b64, with which kernels find their constants."""
    pass_over(4, scalars)
    ctypes.memmove(scalars.value + 4 * destination, scalars.value + 4 * emu.PC_LO_IDX, 8)


def read_shared_base(destination: int, scalars: Memory, shared: Memory) -> None:
    """Where flat addresses find the block's memory."""
    pass_over(4, scalars)
    ctypes.memmove(scalars.value + 4 * destination, ctypes.byref(shared), 8)


def indexed_moves(moves: list[Any], index: int, mode: int, size: int, width: int) -> Step:
    """Copies between vector registers whose numbers are offset by the scalar register `index`."""

    def step(scalars: Memory, vectors: Memory) -> None:
        offset, values = (words(scalars)[index] & 0xFF) * width, words(vectors)
        for move in moves:
            source = row(move.src0, width) + (offset if mode & INDEX_SOURCE else 0)
            destination = row(move.vdst, width) + (offset if mode & INDEX_DESTINATION else 0)
            for lane in active_lanes(width, scalars):
                values[destination + lane] = values[source + lane]
        pass_over(size, scalars)

    return step, (0, 1), False


def indexed_section(address: int, family: str) -> Step:
    """All from s_set_gpr_idx_on to s_set_gpr_idx_off."""
    start, moves, size = read(address, family), [], 4
    while emu._op_name(following := read(address + size, family)) == "V_MOV_B32_E32":
        moves.append(following)
        size += following.size()
    if emu._op_name(following) != "S_SET_GPR_IDX_OFF":
        raise ValueError(f"cannot index the registers of {following!r}")
    width = emu._wave_size(family)
    return indexed_moves(moves, start.ssrc0.offset, start.ssrc1.offset, size + 4, width)


def gather_lanes(instruction: Any, width: int, scalars: Memory, vectors: Memory) -> None:
    """ds_bpermute_b32, for which the emulator overwrites the idle lanes' registers too."""
    active, values = active_lanes(width, scalars), words(vectors)
    offset = instruction.offset1 << 8 | instruction.offset0
    addresses, data = row(instruction.addr, width), row(instruction.data0, width)
    sources = [(values[addresses + lane] + offset) // 4 % width for lane in active]
    results = [values[data + source] if source in active else 0 for source in sources]
    for lane, result in zip(active, results, strict=True):
        values[row(instruction.vdst, width) + lane] = result
    pass_over(instruction.size(), scalars)


def atomic(function: Callable[..., None], instruction: Any, width: int, *memories: Memory) -> None:
    """Lends the idle lanes an active one's address, because the emulator follows theirs too."""
    active, values = active_lanes(width, memories[0]), words(memories[1])
    if not active:
        pass_over(instruction.size(), memories[0])
        return
    first = row(instruction.addr, width)
    idle = set(range(width)) - set(active)
    kept = {}
    for start, lane in itertools.product((first, first + width), idle):
        kept[start + lane] = values[start + lane]
        values[start + lane] = values[start + active[0]]
    function(*memories)
    for place, value in kept.items():
        values[place] = value


def exchanged(
    function: Callable[..., None], pairs: dict[int, int], width: int, *memories: Memory
) -> None:
    """Runs an instruction while each pair of vector registers has changed places."""

    def exchange() -> None:
        values = words(memories[1])
        for pair, lane in itertools.product(pairs.items(), range(width)):
            one, other = ((each - FIRST_VECTOR_REGISTER) * width + lane for each in pair)
            values[one], values[other] = values[other], values[one]

    exchange()
    function(*memories)
    exchange()


def read(address: int, family: str) -> Any:
    return emu.decode_inst(ctypes.string_at(address, 16), family)


def make_global(address: int) -> None:
    """Recodes gfx942's flat load, to whose address the emulator would add an unused register.

    That is right for an address in device or shared memory, and any other faults.
    """
    code = (ctypes.c_uint32 * 2).from_address(address)
    code[0] |= GLOBAL_SEGMENT << 14
    code[1] |= NO_SCALAR_ADDRESS << 16


def lower_registers(address: int, instruction: Any) -> dict[int, int]:
    """Recodes gfx942's short 16-bit instruction to use v0 to v127. Returns the stand-ins.

    The emulator takes v128 and up for the upper halves of v0 and up, which is true only of RDNA.
    """
    kind = type(instruction)
    is_short = issubclass(kind, (emu.irc.VOP1, emu.irc.VOP2, emu.irc.VOPC))
    if not is_short or "SDWA" in kind.__name__ or 16 not in instruction.canonical_op_bits.values():
        return {}
    fields = [each for each in ("src0", "vsrc0", "vsrc1", "vdst") if hasattr(kind, each)]
    used = {field: getattr(instruction, field).offset for field in fields}
    spare = (each for each in itertools.count(FIRST_VECTOR_REGISTER) if each not in used.values())
    stand_ins = {each: next(spare) for each in set(used.values()) if each >= FIRST_HIGH_REGISTER}
    code = ctypes.c_uint64.from_address(address)
    for field, register in used.items():
        code.value ^= (register ^ stand_ins.get(register, register)) << getattr(kind, field).lo
    return stand_ins


def decode(address: int, family: str) -> Step:
    first_word = ctypes.c_uint32.from_address(address).value
    if family == "rdna3" and first_word in RDNA_CACHE_INSTRUCTIONS:
        return partial(pass_over, 8), (0,), False
    instruction, width = read(address, family), emu._wave_size(family)
    name = emu._op_name(instruction)
    if name in CACHE_INSTRUCTIONS:
        return partial(pass_over, instruction.size()), (0,), False
    if family == "cdna" and name.startswith("FLAT_LOAD"):
        make_global(address)
    if name == "S_GETPC_B64":
        return partial(read_counter, instruction.sdst.offset), (0,), False
    if name == "S_MOV_B64" and instruction.ssrc0.offset == SHARED_BASE:
        return partial(read_shared_base, instruction.sdst.offset), (0, 3), False
    if name == "V_MOVRELS_B32_E32":
        return indexed_moves([instruction], RDNA_M0, INDEX_SOURCE, instruction.size(), width)
    if name == "DS_BPERMUTE_B32":
        return partial(gather_lanes, instruction, width), (0, 1), False
    if name == "S_SET_GPR_IDX_ON":
        return indexed_section(address, family)
    stand_ins = lower_registers(address, instruction)
    (program, runtime), _ = emu._decode_at(address, family)
    takes = tuple(program.arg.globals)
    if stand_ins:
        return partial(exchanged, runtime.fxn, stand_ins, width), takes, False
    if "_ATOMIC_" in name:
        return partial(atomic, runtime.fxn, instruction, width), takes, False
    return runtime.fxn, takes, name == "S_BARRIER"
