"""Lays out the Python package from a finished build. meson.build calls it.

Usage: assemble.py assemble SOURCE_ROOT FOLDER MODULE LIBRARY WORKER PROGRAM...
       assemble.py name-libclang PROGRAM
"""

import json
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

# Every manylinux system has these, so auditwheel does not put them in the wheel.
SYSTEM_LIBRARIES = re.compile(r"lib(c|m|dl|rt|pthread|z|gcc_s|gpurtc)\.so")
COMPILED_IN = "/usr/include/xxhash.h"


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def libraries_of(binary: Path) -> dict[str, Path]:
    found = re.findall(r"(\S+) => (/.*) \(0x", output_of("ldd", binary))
    return {name: Path(path).resolve() for name, path in found}


def add_binary(built: Path, copy: Path, way_to_library: str | None) -> None:
    copy.parent.mkdir(parents=True, exist_ok=True)
    output_of("strip", "--strip-unneeded", "-o", copy, built)
    rpath = ["--set-rpath", f"$ORIGIN/{way_to_library}"] if way_to_library else ["--remove-rpath"]
    output_of("patchelf", *rpath, copy)


def add_library(built: Path, source: Path, folder: Path) -> None:
    """A wheel holds no links."""
    soname = ".".join(built.name.split(".")[:3])
    for name in (soname, built.name, "libgpurtc.so"):
        add_binary(built, folder / name, None)
    for files, place in (
        (built.parent.glob("*.pc"), "pkgconfig"),
        (built.parent.glob("*.cmake"), "cmake/gpurtc"),
        ((source / "src/library").glob("*.cmake"), "cmake/gpurtc"),
    ):
        (folder / place).mkdir(parents=True, exist_ok=True)
        for file in files:
            shutil.copy(file, folder / place)
    # The loader does not search a Python package's folders.
    flags = folder / "pkgconfig/gpurtc.pc"
    flags.write_text(flags.read_text().replace("-L${libdir}", "-L${libdir} -Wl,-rpath,${libdir}"))


def licence_files(libraries: set[Path]) -> Iterator[tuple[str, Path]]:
    """As the system's packages have them, each with the name to give it."""
    if shutil.which("dpkg-query"):
        yield "LGPL-2.1", Path("/usr/share/common-licenses/LGPL-2.1")  # libcsv's does not name it.
        patterns = [COMPILED_IN, *(f"*/{library.name}" for library in libraries)]
        owners = subprocess.run(["dpkg-query", "-S", *patterns], capture_output=True, check=False)
        for package in set(re.findall(r"^([^: ]+):", owners.stdout.decode(), re.MULTILINE)):
            notice = Path("/usr/share/doc", package, "copyright")
            yield package, notice
            text = notice.read_text(errors="replace") if notice.is_file() else ""
            for full in re.findall(r"/usr/share/common-licenses/[\w.-]*\w", text):
                yield Path(full).name, Path(full)
    elif shutil.which("rpm"):
        for library in [COMPILED_IN, *map(str, libraries)]:
            listed = subprocess.run(["rpm", "-qfL", library], capture_output=True, check=False)
            for file in map(Path, listed.stdout.decode().splitlines()):
                yield f"{file.parent.name}-{file.name}", file


def add_licences(binaries: list[Path], folder: Path) -> None:
    needed = {name: path for binary in binaries for name, path in libraries_of(binary).items()}
    carried = {path for name, path in needed.items() if not SYSTEM_LIBRARIES.match(name)}
    folder.mkdir()
    for name, file in licence_files(carried):
        if file.is_file():
            shutil.copy(file, folder / name)
    if not any(folder.iterdir()):
        print(f"Found no licence texts: add them to {folder.name} before you pass the wheel on.")


def assemble(
    source: Path, package: Path, module: Path, library: Path, worker: Path, *programs: Path
) -> None:
    shutil.rmtree(package, ignore_errors=True)
    no_caches = shutil.ignore_patterns("__pycache__")
    shutil.copytree(source / "tools/python/gpurtc", package, ignore=no_caches)
    for headers in ("include/gpurtc", "kernels/gpurtc"):
        shutil.copytree(source / headers, package / "include/gpurtc", dirs_exist_ok=True)
    add_library(library, source, package / "lib")
    add_binary(module, package / module.name, "lib")
    add_binary(worker, package / "libexec" / worker.name, None)
    manuals = package / "share/man/man1"
    manuals.mkdir(parents=True)
    for program in programs:
        add_binary(program, package / "bin" / program.name, "../lib")
        shutil.copy(next(source.glob(f"tools/*/{program.name}.1")), manuals)
    add_licences([module, library, worker, *programs], package / "licenses")


def name_libclang(program: Path) -> None:
    libraries = libraries_of(program).items()
    [names] = [pair for pair in libraries if re.match(r"libclang(-\d+)?\.so", pair[0])]
    listed = ", ".join(json.dumps(str(name), ensure_ascii=False) for name in names)
    print(f"const char *const libclang_names[] = {{{listed}, 0}};")


if __name__ == "__main__":
    paths = [Path(argument).absolute() for argument in sys.argv[2:]]
    if sys.argv[1] == "assemble":
        assemble(*paths)
    else:
        name_libclang(*paths)
