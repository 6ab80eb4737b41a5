"""The manual's pages, their fenced blocks, and what covers each block.

The blocks of a page run in order, in one shell and one new folder, against an installed build.
setup/PAGE.sh is sourced first: it makes the files and variables that the page takes for granted.

    sh             is run, and each command must succeed
    console        each `$ ` command is run, and must print the lines under it; `...` is any text
    cuda           is embedded, which compiles it
    c, cpp         with `main`, is built and run. With no #include, is the body of a function that
                   sees context.h or context.hpp, and is run last. Otherwise it is put before those
                   bodies, and call_examples() in setup/PAGE.h or setup/PAGE.hpp calls it
    cmake, meson, make
                   must be named, and a later command must use it
    json           is parsed, and checked as a detector file if it has layers
    dockerfile     is given to `build_image`, which a setup file must define
    python, pycon  is run by tests/python
    text           is no code

A block is *named* if its first line is a comment that starts with a file's name. It is saved under
that name. If a later command uses the file, building and running it is left to that command.
exceptions.txt lists the blocks that do not run with the rest of their page, and what covers them.
"""

import re
import textwrap
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent

FENCE = re.compile(r"^ *(```|~~~)(.*)\n((?:.*\n)*?) *\1$", re.MULTILINE)
NAMING = re.compile(r"(?:#!.*\n)?(?:/\*|//|#) ([\w-]+\.[a-z]+|Makefile|Dockerfile)\b")
BUILDERS = {"cmake": "cmake", "meson": "meson", "make": "make"}
SHELLS = ("sh", "console")
PYTHONS = ("python", "pycon")
# The ways of exceptions.txt. Any other is the path of a test.
CHECKED, APART = "checked", "apart/"


@dataclass
class Block:
    page: Path
    line: int
    language: str
    text: str

    @property
    def place(self) -> str:
        return f"{self.page.relative_to(ROOT)}:{self.line}"

    @property
    def name(self) -> str | None:
        naming = NAMING.match(self.text)
        return naming[1] if naming else None

    @property
    def has_main(self) -> bool:
        return "int main(" in self.text

    @property
    def is_body(self) -> bool:
        return self.language in ("c", "cpp") and not re.search("^#include", self.text, re.MULTILINE)


@dataclass(frozen=True)
class Excuse:
    page: str
    part: str
    way: str

    @property
    def setup(self) -> Path | None:
        """For blocks that run apart from their page."""
        return HERE / self.way if self.way.startswith(APART) else None

    def fits(self, block: Block) -> bool:
        is_code = block.language not in ("text", "cuda", *PYTHONS)
        return (
            is_code
            and block.page.name == self.page
            and (self.part == "*" or self.part in block.text)
        )


def caller_of(page: Path, language: str) -> Path:
    return HERE / "setup" / f"{page.stem}.{'h' if language == 'c' else 'hpp'}"


def pages() -> list[Path]:
    return [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks_of(page: Path, text: str | None = None) -> list[Block]:
    text = page.read_text() if text is None else text
    return [
        Block(page, text.count("\n", 0, fence.start()) + 2, fence[2], textwrap.dedent(fence[3]))
        for fence in FENCE.finditer(text)
    ]


def read_excuses() -> list[Excuse]:
    lines = (HERE / "exceptions.txt").read_text().splitlines()
    rows = [line.split(" | ") for line in lines if line and not line.startswith("#")]
    return [Excuse(page.strip(), part.strip(), way.strip()) for page, part, way, _why in rows]


def excuse_for(block: Block, excuses: list[Excuse]) -> Excuse | None:
    return next((excuse for excuse in excuses if excuse.fits(block)), None)


def is_used_later(block: Block, blocks: list[Block], excuses: list[Excuse]) -> bool:
    """Whether a later command that is run, or a build file for one, takes up this named block."""
    if not block.name:
        return False
    word = re.compile(rf"(?<![\w-]){re.escape(BUILDERS.get(block.language, block.name))}(?![\w.])")
    return any(
        later.line > block.line
        and later.language in (*SHELLS, *BUILDERS)
        and word.search(later.text)
        and not excuse_for(later, excuses)
        for later in blocks
    )
