"""The check of the folders' dependency order passes what it should, and fails the rest."""

import subprocess
import sys
from pathlib import Path

import pytest

CHECK = Path(__file__).parents[2] / "scripts" / "check_layers.py"


def check(root):
    return subprocess.run([sys.executable, CHECK, root], capture_output=True, text=True)


def check_include(root, folder, header):
    (root / folder).mkdir()
    (root / folder / "file.c").write_text(f"/* A file. */\n#include {header}\n")
    return check(root)


@pytest.mark.parametrize("folder, header", [
    ("server", '"engine/engine.h"'),
    ("alerts", '"alerts/alert.h"'),
    ("alerts", '"tasks/settings.h"'),
    ("tasks", "<glib.h>"),
    ("store", "<sqlite3.h>"),
])
def test_an_include_that_points_down_passes(tmp_path, folder, header):
    result = check_include(tmp_path, folder, header)
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.parametrize("folder, header, cause", [
    ("base", '"model/wheel.h"', "base may not depend on model"),
    ("alerts", '"orders/quota.h"', "alerts may not depend on orders"),
    ("orders", '"alerts/alert.h"', "orders may not depend on alerts"),
    ("tasks", '"engine/engine.h"', "tasks may not depend on engine"),
    ("model", "<store/store.h>", "model may not depend on store"),
    ("engine", '"tasks/settings.h"', "engine may not depend on tasks"),
    ("store", '"alerts/alert.h"', "store may not depend on alerts"),
    ("tasks", "<sqlite3.h>", "tasks does no I/O"),
    ("model", "<event2/event.h>", "model does no I/O"),
    ("alerts", '"base/log.h"', "alerts does no I/O"),
    ("tasks", '"base/../engine/engine.h"', "name it by its path"),
])
def test_a_forbidden_include_fails_with_its_file_and_line(tmp_path, folder, header, cause):
    result = check_include(tmp_path, folder, header)
    assert result.returncode == 1
    assert f"{folder}/file.c:2: {header[1:-1]}: {cause}" in result.stderr


def test_a_new_folder_must_be_given_a_place(tmp_path):
    result = check_include(tmp_path, "plugins", "<glib.h>")
    assert result.returncode == 1
    assert "no place in the dependency order" in result.stderr


def test_a_tree_without_sources_fails(tmp_path):
    assert check(tmp_path).returncode == 1
