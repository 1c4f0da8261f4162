"""Checks that each source folder includes only what the architecture lets it know."""

import argparse
import re
import sys
from collections.abc import Iterator
from pathlib import Path

FOUNDATION = {"model", "base"}
FEATURES = {"alerts", "devices", "events", "notify", "orders", "rules", "tasks", "tokens"}

# What each folder may include besides itself. The engine and the store know no feature, and no
# feature knows them.
MAY_INCLUDE: dict[str, set[str]] = {
    "cli": {"server", "inputs", "delivery", "engine", "store"} | FEATURES | FOUNDATION,
    "server": {"inputs", "delivery", "engine", "store"} | FEATURES | FOUNDATION,
    "inputs": {"events", "base"},
    "delivery": {"engine", "store"} | FEATURES | FOUNDATION,
    "engine": {"store"} | FOUNDATION,
    "store": FOUNDATION,
    "notify": {"alerts", "events", "rules", "tasks"} | FOUNDATION,
    "alerts": {"devices", "events", "rules", "tasks"} | FOUNDATION,
    "devices": {"tasks"} | FOUNDATION,
    "rules": {"events", "base"},
    "events": {"base"},
    "orders": {"tasks"} | FOUNDATION,
    "tasks": FOUNDATION,
    "tokens": FOUNDATION,
    "model": {"base"},
    "base": set(),
}

# The pure core does no I/O. Its libraries are listed, so that a new one is a decision.
PURE_FOLDERS = FEATURES | {"model"}
PURE_LIBRARY_HEADERS = {
    "inttypes.h", "limits.h", "math.h", "stdalign.h", "stdarg.h", "stdbool.h", "stddef.h",
    "stdatomic.h", "stdint.h", "stdlib.h", "string.h", "glib.h", "pcre2.h", "xxhash.h", "zstd.h",
    "arpa/inet.h", "netinet/in.h",  # for reading and writing addresses
    "time.h",  # for the calendar, not the clock
}
IMPURE_BASE_HEADERS = {"base/log.h"}

INCLUDE = re.compile(r'\s*#\s*include\s*(?P<opening>["<])(?P<header>[^">]+)')


def objection(folder: str, header: str, is_quoted: bool) -> str | None:
    """Why a file in `folder` may not include `header`, or None if it may."""
    header_folder = header.partition("/")[0]
    is_ours = header_folder in MAY_INCLUDE
    if ".." in header or (is_quoted and not is_ours):
        return "name it by its path from the source folder"
    if is_ours and header_folder not in MAY_INCLUDE[folder] | {folder}:
        return f"{folder} may not depend on {header_folder}"

    is_pure = header not in IMPURE_BASE_HEADERS if is_ours else header in PURE_LIBRARY_HEADERS
    if folder in PURE_FOLDERS and not is_pure:
        return f"{folder} does no I/O, and this header is not listed as pure"
    return None


def check_file(path: Path, folder: str) -> Iterator[str]:
    if folder not in MAY_INCLUDE:
        yield f"{path}: its folder has no place in the dependency order"
        return
    for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), start=1):
        if include := INCLUDE.match(line):
            if cause := objection(folder, include["header"], include["opening"] == '"'):
                yield f"{path}:{number}: {include['header']}: {cause}"


def check_tree(root: Path) -> Iterator[str]:
    paths = sorted(root.rglob("*.[ch]"))
    if not paths:
        yield f"{root}: no C files"
    for path in paths:
        yield from check_file(path, path.relative_to(root).parts[0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("root", type=Path, help="the source folder")
    if faults := list(check_tree(parser.parse_args().root)):
        sys.exit("\n".join(faults))


if __name__ == "__main__":
    main()
