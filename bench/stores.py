"""Data folders for one product, so that every round starts from the same state."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

from bench import load
from bench.servers import Product


def copy_to_disk(source: str, target: str) -> None:
    """Leaves no dirty pages, whose writing would compete with the syncs that are measured."""
    for path in source, shutil.copy(source, target):
        with open(path, "rb") as file:
            os.fsync(file.fileno())


class Stores:
    def __init__(self, product: Product, parent: Path, waiting_tasks: int) -> None:
        self._product = product
        self._parent = parent
        self._waiting_tasks = waiting_tasks

    @contextmanager
    def empty(self) -> Iterator[Path]:
        with TemporaryDirectory(dir=self._parent) as folder:
            yield Path(folder)

    @contextmanager
    def full(self) -> Iterator[Path]:
        """A store that holds the waiting tasks."""
        with self.empty() as folder:
            shutil.copytree(self._original, folder, copy_function=copy_to_disk, dirs_exist_ok=True)
            yield folder

    @cached_property
    def _original(self) -> Path:
        folder = self._parent / self._product.name
        folder.mkdir()
        with self._product.serve_for_filling(folder) as server:
            load.fill(server, self._waiting_tasks)
            server.expect_tasks(self._waiting_tasks)
        return folder
