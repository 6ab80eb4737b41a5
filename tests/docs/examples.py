#!/usr/bin/env python3
"""Runs the manual's examples, as manual.py describes. Usage: examples.py BUILD_FOLDER [PAGE...]"""

import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

sys.dont_write_bytecode = True
import manual
from manual import HERE, ROOT, Block, Excuse

SKIPPED = 77
PROGRAMS = ("gpurtc-cache", "gpurtc-embed", "gpurtc-track")
TRACKING = re.compile(r"gpurtc-track|gpurtc_tracker|gpurtc_lane|gpurtc::Tracker")
BODY = {"c": "static gpurtc_status shown_{}(void)", "cpp": "static void shown_{}()"}


def commands_of(block: Block) -> Iterator[tuple[str, str]]:
    """Each command of a console block, with what it prints."""
    for step in re.split(r"^\$ ", block.text, flags=re.MULTILINE)[1:]:
        command, output = re.split(r"(?<![\\|&])\n", step, maxsplit=1)
        yield command, output


def pattern_of(output: str) -> str:
    """For bash's =~, on text whose blanks were squeezed."""
    parts = " ".join(output.split()).split("...")
    return (
        "^"
        + ".*".join(re.sub(r"[][\\.*+?^$(){}|]", r"\\\g<0>", part.strip()) for part in parts)
        + "$"
    )


def numbered(block: Block) -> str:
    return f'#line {block.line} "{block.page}"\n{block.text}'


def save(name: str, text: str) -> str:
    return f"printf %s {shlex.quote(text)} >{name}"


def check_shell(block: Block) -> Iterator[str]:
    """For commands that cannot run here: their syntax, and that their programs and options exist."""
    text = (
        "\n".join(command for command, _ in commands_of(block))
        if block.language == "console"
        else block.text
    )
    yield f"bash -n <<<{shlex.quote(text)}"
    for command in re.split(r"\n|&&|\|", text.replace("\\\n", " ")):
        words = re.sub(r"(^|\s)#.*", "", command).split(" -- ")[0].split()
        for place, word in enumerate(words):
            following, *_ = rest = [*words[place + 1 :], ""]
            options = [each.split("=")[0] for each in rest if re.match(r"--\w", each)]
            if word in PROGRAMS:
                usage = word if word == "gpurtc-embed" else f"{word} {shlex.quote(following)}"
                yield f"has_options <({usage} --help) {shlex.join(options)}"
                break
            if re.match(r"(tools|tests|\.ci)/", word):
                script = ROOT / word
                modules = script.parent.glob("*.py") if script.suffix == ".py" else []
                text = shlex.join(["cat", str(script), *map(str, modules)])
                yield f"test -f {shlex.quote(str(script))}"
                yield f"has_options <({text}) {shlex.join(options)}"
                break


def program_of(bodies: list[Block], definitions: list[Block], language: str) -> str:
    context = "context.h" if language == "c" else "context.hpp"
    ending = "return GPURTC_OK;" if language == "c" else ""
    lines = [f'#include "{context}"', *map(numbered, definitions)]
    for body in bodies:
        lines += [BODY[language].format(body.line), "{", numbered(body), ending, "}"]
    lines.append("int main(void) {")
    for body in bodies:
        has_tracker = int(bool(re.search(r"\btracker\b", body.text)))
        lines.append(f'show("{body.place}", shown_{body.line}, {has_tracker});')
    return "\n".join([*lines, "}\n"])


def steps_of(block: Block, is_used_later: bool) -> Iterator[str]:
    name = (
        block.name or f"block_{block.line}.{'cu' if block.language == 'cuda' else block.language}"
    )
    if block.name or block.language in ("cuda", "json") or block.has_main:
        yield save(name, block.text)
    if is_used_later:
        return
    if block.language == "sh":
        yield f"eval {shlex.quote(block.text)}"
    elif block.language == "console":
        for command, output in commands_of(block):
            yield f"prints {shlex.quote(command)} {shlex.quote(pattern_of(output))}"
    elif block.language == "dockerfile":
        yield f"build_image {shlex.quote(block.text)}"
    elif block.language == "cuda":
        yield f"gpurtc-embed {name} --name {Path(name).stem} -o ."
    elif block.language == "json":
        if "layers" in json.loads(block.text):
            yield f"gpurtc-track detector {name} >/dev/null"
    elif block.has_main:
        yield f"build_and_run {name}"


def checks_of(block: Block) -> Iterator[str]:
    """For a block that is not run."""
    if block.language in BODY:
        name = f"checked.{block.language}"
        yield save(
            name, program_of([block], [], block.language) if block.is_body else numbered(block)
        )
        yield f"compile {name} -fsyntax-only"
    elif block.language in (*manual.SHELLS, "dockerfile"):
        yield from check_shell(block)


def run_pieces(page: Path, pieces: list[Block], language: str) -> Iterator[str]:
    """Makes one program of the page's bodies and definitions."""
    bodies = [piece for piece in pieces if piece.is_body]
    definitions = [piece for piece in pieces if not piece.is_body]
    caller = manual.caller_of(page, language)
    if definitions and caller.exists():
        definitions.append(Block(caller, 1, language, caller.read_text()))
        bodies.append(Block(caller, 1, language, "return call_examples();"))
    if bodies:
        yield save(f"bodies.{language}", program_of(bodies, definitions, language))
        yield f"place={page.name}; build_and_run bodies.{language}"


def script_of(page: Path, blocks: list[Block], setup: Path, excuses: list[Excuse]) -> str:
    lines = [f"source {shlex.quote(str(HERE / 'common.sh'))}"]
    if any(TRACKING.search(block.text) for block in blocks):
        lines.append("shares_the_tracker")
    if setup.exists():
        lines.append(f"source {shlex.quote(str(setup))}")
    pieces: dict[str, list[Block]] = {language: [] for language in BODY}
    for block in blocks:
        lines.append(f"place={block.place}")
        if manual.excuse_for(block, excuses):
            lines += checks_of(block)
            continue
        is_used_later = manual.is_used_later(block, blocks, excuses)
        lines += steps_of(block, is_used_later)
        if block.language in BODY and not block.has_main and not is_used_later:
            pieces[block.language].append(block)
    for language, own in pieces.items():
        lines += run_pieces(page, own, language)
    return "\n".join([*lines, "place=finish; finish\n"])


def scripts_of(page: Path, excuses: list[Excuse]) -> Iterator[tuple[str, str]]:
    """The title and text of the page's script, and of one for each setup that runs apart."""
    blocks = [block for block in manual.blocks_of(page) if block.language not in manual.PYTHONS]
    yield page.name, script_of(page, blocks, HERE / "setup" / f"{page.stem}.sh", excuses)
    apart: dict[Path, list[Block]] = {}
    for block in blocks:
        excuse = manual.excuse_for(block, excuses)
        if excuse and excuse.setup:
            apart.setdefault(excuse.setup, []).append(block)
    for setup, own in apart.items():
        yield f"{page.name}, {setup.stem}", script_of(page, own, setup, [])


def install(build: Path, scratch: Path) -> dict[str, str]:
    """Returns the environment of a user who has installed the build, and has no settings."""
    staged = scratch / "installed"
    subprocess.run(
        ["meson", "install", "-C", build, "--no-rebuild", "--quiet", "--destdir", staged],
        check=True,
    )
    programs, packages = (
        next(staged.rglob("bin/gpurtc-embed")).parent,
        next(staged.rglob("gpurtc.pc")).parent,
    )
    environment = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("GPURTC_", "MALLOC_"))
    }
    # meson adds the folders of the test's dependencies, and one has the stand-in driver.
    libraries = [
        folder
        for folder in os.getenv("LD_LIBRARY_PATH", "").split(os.pathsep)
        if folder and not Path(folder).resolve().is_relative_to(build)
    ]
    return environment | {
        "PATH": f"{programs}:{os.environ['PATH']}",
        "PKG_CONFIG_PATH": str(packages),
        "CMAKE_PREFIX_PATH": str(programs.parent),
        "LD_LIBRARY_PATH": os.pathsep.join([str(packages.parent), *libraries]),
        "POCL_CACHE_DIR": str(scratch / "pocl"),
        "TEST_SOURCE_DIR": str(ROOT),
        "TEST_BUILD_DIR": str(build),
        "TEST_SHARED": str(scratch),
    }


def run_script(title: str, text: str, scratch: Path, environment: dict[str, str]) -> str:
    """Runs it in a new folder, and prints and returns the outcome."""
    folder = scratch / re.sub(r"\W+", "-", title)
    folder.mkdir()
    script = folder.with_suffix(".sh")
    script.write_text(text)
    before = os.times()
    done = subprocess.run(
        ["bash", script],
        cwd=folder,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    after = os.times()
    outcome = {0: "OK", SKIPPED: "SKIPPED"}.get(done.returncode, "FAILED")
    if done.returncode:
        print(*done.stdout.splitlines()[-25:], sep="\n")
    print(f"[ {outcome} ] {title}")
    print(f"    {after.elapsed - before.elapsed:.1f} seconds", flush=True)
    return outcome


def main(build: str, *names: str) -> int:
    excuses, statuses = manual.read_excuses(), []
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        environment = install(Path(build).resolve(), scratch)
        for page in manual.pages():
            if (names and page.name not in names) or not manual.blocks_of(page):
                continue
            for title, text in scripts_of(page, excuses):
                statuses.append(run_script(title, text, scratch, environment))
    return 1 if "FAILED" in statuses or not statuses else 0 if "OK" in statuses else SKIPPED


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
