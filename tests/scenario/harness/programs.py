"""Real programs for tasks, and a look at the processes that they make."""

from pathlib import Path

from scripts.detent import wait_for


class Family:
    """A shell with a child and a grandchild, which all run until they are ended.

    Each notes a TERM, and a stubborn family then carries on. None outlives the tests for long.
    """

    def __init__(self, folder: Path, is_stubborn: bool = False) -> None:
        self._members = folder / "members"
        self._terms = folder / "terms"
        self._members.touch()
        self._terms.touch()
        script = folder / "family.sh"
        script.write_text(f"""
            trap 'echo $$ >> "{self._terms}"; {":" if is_stubborn else "exit 0"}' TERM
            if [ "$1" -gt 1 ]; then sh "$0" $(($1 - 1)) & else echo started; fi
            echo $$ >> "{self._members}"
            for second in $(seq 120); do sleep 1 & wait $!; done
        """)
        self.command = ["sh", str(script), "3"]

    def members(self) -> set[int]:
        return set(map(int, self._members.read_text().split()))

    def terminated(self) -> set[int]:
        return set(map(int, self._terms.read_text().split()))

    def living(self) -> set[int]:
        return set(filter(is_alive, self.members()))

    def await_start(self, runs: int = 1) -> None:
        wait_for("the program to start", lambda: len(self.members()) >= 3 * runs)

    def await_end(self) -> None:
        wait_for("every process to end", lambda: not self.living())


def is_alive(pid: int) -> bool:
    """An orphan that has ended stays a zombie where nothing reaps it, as in some containers."""
    try:
        return "State:\tZ" not in Path(f"/proc/{pid}/status").read_text()
    except OSError:
        return False


def children(pid: int) -> set[int]:
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    return {int(child) for listed in lists for child in listed.read_text().split()}


def shell(script: str) -> list[str]:
    return ["sh", "-c", script]
