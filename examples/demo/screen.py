"""Prints the tour. Text may come from a log, so none of it reaches the terminal as it is."""

import os
import sys
import time

BOLD, DIM, GREEN = "1", "2", "32"
READING_PAUSE_S = 0.6


def printable(text: str) -> str:
    return "".join(character if character.isprintable() else ascii(character)[1:-1]
                   for character in text)


def write(style: str, text: str) -> None:
    text = printable(text)
    if style and sys.stdout.isatty() and not os.environ.get("NO_COLOR"):
        text = f"\033[{style}m{text}\033[0m"
    print(text, flush=True)


def heading(text: str) -> None:
    if sys.stdout.isatty():
        time.sleep(READING_PAUSE_S)
    print()
    write(BOLD, text)


def action(text: str) -> None:
    write(DIM, f"  > {text}")


def answer(text: str) -> None:
    write("", f"    {text}")


def conclusion(text: str) -> None:
    write(GREEN, f"  {text}")
