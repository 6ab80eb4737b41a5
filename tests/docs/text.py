#!/usr/bin/env python3
"""Checks what needs no build: every block is covered, and every link and name leads somewhere."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

sys.dont_write_bytecode = True
import manual
from manual import ROOT, Block, Excuse

NAME = re.compile(r"\b(?:gpurtc|GPURTC)_\w+")


def lack_of_cover(block: Block, blocks: list[Block], excuses: list[Excuse]) -> str | None:
    excuse = manual.excuse_for(block, excuses)
    if excuse and excuse.setup:
        return None if excuse.setup.is_file() else f"there is no {excuse.way}"
    if excuse:
        test = ROOT / excuse.way
        reads_page = test.is_file() and excuse.page in test.read_text()
        return (
            None if excuse.way == manual.CHECKED or reads_page else f"{excuse.way} does not read it"
        )
    if block.language == "text":
        return "commands belong in a console block" if block.text.startswith("$ ") else None
    if block.language in manual.PYTHONS:
        tests = (ROOT / "tests/python").glob("*.py")
        page = re.compile(rf"\*\.md|{re.escape(block.page.name)}")
        return (
            None
            if any(page.search(test.read_text()) for test in tests)
            else "no test in tests/python reads it"
        )
    if manual.is_used_later(block, blocks, excuses):
        return None
    if block.language == "sh" and block.name:
        return "no later command runs this script"
    if block.language in ("c", "cpp") and not block.is_body and not block.has_main:
        caller = manual.caller_of(block.page, block.language)
        return None if caller.exists() else f"no {caller.relative_to(ROOT)} calls it"
    if block.language in ("c", "cpp", "cuda", "json", *manual.SHELLS):
        return None
    return f"nothing runs this `{block.language}` block"


def uncovered(blocks: list[Block], excuses: list[Excuse]) -> Iterator[str]:
    for block in blocks:
        if lack := lack_of_cover(block, blocks, excuses):
            yield f"{block.place}: {lack}"


def prose_of(page: Path) -> str:
    return manual.FENCE.sub("", page.read_text())


def anchors_of(page: Path) -> set[str]:
    titles = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def broken_links(page: Path, prose: str) -> Iterator[str]:
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose)):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors_of(target)):
            yield f"{page.relative_to(ROOT)}: the link {link} leads nowhere"


def product_names() -> set[str]:
    folders = ("include", "kernels", "src", "tools")
    files = [file for folder in folders for file in (ROOT / folder).rglob("*") if file.is_file()]
    return {name for file in files for name in NAME.findall(file.read_text(errors="replace"))}


def unknown_names(page: Path, prose: str, known: set[str]) -> Iterator[str]:
    """A name that ends in `_` stands for all that start with it."""
    for name in sorted(set(NAME.findall(prose)) - known):
        if not (name.endswith("_") and any(other.startswith(name) for other in known)):
            yield f"{page.relative_to(ROOT)}: the product has no {name}"


def check_the_checks(known: set[str]) -> None:
    readme = ROOT / "README.md"
    for fence in ("", "perl", "cmake\n# CMakeLists.txt", "c\n#include <stdio.h>", "text\n$ ls"):
        assert list(uncovered(manual.blocks_of(readme, f"```{fence}\nx\n```\n"), [])), fence
    assert len(list(broken_links(readme, "[a](docs/none.md) [b](#none) [c](docs)"))) == 2
    assert len(list(unknown_names(readme, "GPURTC_NONE GPURTC_ARCH", known))) == 1


def main() -> int:
    known, excuses = product_names(), manual.read_excuses()
    check_the_checks(known)
    problems, every_block = [], []
    for page in manual.pages():
        blocks, prose = manual.blocks_of(page), prose_of(page)
        every_block += blocks
        problems += [*uncovered(blocks, excuses), *broken_links(page, prose)]
        problems += unknown_names(page, prose, known)
        if page.name != "README.md" and f"docs/{page.name}" not in (ROOT / "README.md").read_text():
            problems.append(f"README.md does not list docs/{page.name}")
    for excuse in excuses:
        if not any(manual.excuse_for(block, excuses) is excuse for block in every_block):
            problems.append(f"exceptions.txt: no block of {excuse.page} is left for {excuse.part}")
    print(*problems, f"{len(every_block)} blocks, {len(problems)} problems", sep="\n")
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
