"""Dispatches a kernel on tinygrad's emulator, which executes each instruction.

The emulator's own dispatcher gives a block's wavefronts one private memory between them, and always
flushes denormals. This one starts the wavefronts as the kernel's descriptor asks.
"""

import contextlib
import ctypes
import itertools
import math
import mmap
import struct
from collections import Counter
from typing import Any

from code_object import Extent, Kernel
from instructions import Step, decode
from test.mockgpu.amd import emu

# The user registers that a descriptor's properties enable, in order, with their sizes in words.
USER_REGISTERS = (
    ("private buffer", 4),
    ("dispatch", 2),
    ("queue", 2),
    ("arguments", 2),
    ("dispatch id", 2),
    ("flat scratch", 2),
    ("private size", 1),
)
# The emulator follows the addresses of idle lanes too, so all that 32 bits can name must be mapped.
REACH = (4 << 30) + (1 << 20)
MAP_NORESERVE = 0x4000


class Wavefront:
    def __init__(self, state: Any, shared: int, private_bytes: int) -> None:
        self.state = state
        self.private = ctypes.create_string_buffer(private_bytes * state.wave_size + 64)
        registers = ctypes.addressof(ctypes.c_char.from_buffer(state._sgpr_mv))
        self.counter = ctypes.c_uint64.from_address(registers + 4 * emu.PC_LO_IDX)
        # What an instruction may take, in the emulator's order. Device memory starts at 0.
        addresses = (
            registers,
            state.vgpr_buf._buf.va_addr,
            0,
            shared,
            ctypes.addressof(self.private),
            state.accvgpr_buf._buf.va_addr,
        )
        self.memories = [ctypes.c_uint64(each) for each in addresses]
        self.bound: dict[tuple[int, ...], list[ctypes.c_uint64]] = {}


class Processor:
    def __init__(self, family: str) -> None:
        self.family = family
        self.width: int = emu._wave_size(family)
        self.steps: dict[int, Step] = {}
        # A flat address of shared memory has the base's upper word, and the offset as its lower.
        mapping = mmap.mmap(-1, 2 * REACH, mmap.MAP_PRIVATE | MAP_NORESERVE)
        padding = -ctypes.addressof(ctypes.c_char.from_buffer(mapping)) % (1 << 32)
        self.shared = ctypes.c_char.from_buffer(mapping, padding)
        self.executed: Counter[str] = Counter()

    def _advance(self, wavefront: Wavefront) -> int:
        """Runs to the next barrier or the end, and returns how many instructions that took."""
        counter, steps, bound = wavefront.counter, self.steps, wavefront.bound
        count = 0
        while (address := counter.value) != emu.ENDPGM_PC:
            if address not in steps:
                steps[address] = decode(address, self.family)
            function, takes, is_barrier = steps[address]
            if takes not in bound:
                bound[takes] = [wavefront.memories[each] for each in takes]
            function(*bound[takes])
            count += 1
            if is_barrier:
                break
        return count

    def _start(self, kernel: Kernel, user: list[int], index: Extent, block: Extent) -> list[Any]:
        threads = math.prod(block)
        shape = (threads, *block, 0, kernel.resources2, kernel.private_bytes, self.family)
        return [
            Wavefront(
                emu._init_wave(kernel.entry, first, *shape, *index, user, self.width),
                ctypes.addressof(self.shared),
                kernel.private_bytes,
            )
            for first in range(0, threads, self.width)
        ]

    def launch(self, kernel: Kernel, grid: Extent, block: Extent, arguments: bytearray) -> None:
        if kernel.metadata[".wavefront_size"] != self.width:
            raise ValueError(f"the emulator's {self.family} has {self.width} threads in step")
        items = [blocks * threads for blocks, threads in zip(grid, block, strict=True)]
        packet = bytearray(struct.pack("<4x3H2x3I40x", *block, *items))
        values = {
            name: ctypes.addressof(ctypes.c_char.from_buffer(each))
            for name, each in (("dispatch", packet), ("arguments", arguments))
        }
        user = [
            values.get(name, 0) >> 32 * word & 0xFFFFFFFF
            for bit, (name, words) in enumerate(USER_REGISTERS)
            for word in range(words)
            if kernel.properties >> bit & 1
        ]
        flushes_denormals = kernel.resources1 >> 16 & 3 == 0
        with emu._MXCSRContext() if flushes_denormals else contextlib.nullcontext():
            for z, y, x in itertools.product(*(range(each) for each in reversed(grid))):
                running = self._start(kernel, user, (x, y, z), block)
                while running:
                    self.executed[kernel.name] += sum(self._advance(each) for each in running)
                    running = [each for each in running if each.counter.value != emu.ENDPGM_PC]
