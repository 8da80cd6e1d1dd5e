"""Runs the probe's own reader, which is written in Go."""

import json
import subprocess
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

PROBE = Path(__file__).resolve().parent.parent
PIECE_BITS = 17
PIECES = 1 << PIECE_BITS
FORM_BITS = 11


@dataclass(frozen=True, slots=True)
class Sentence:
    text: str
    tokens: tuple[int, ...]
    prose: bool
    linear: float = 0  # the score of the linear model, as it was last fitted


def go(*args: str, stdin: str = "") -> str:
    return subprocess.run(["go", *args], cwd=PROBE, input=stdin, stdout=subprocess.PIPE, encoding="utf-8", check=True).stdout


def build_vocabulary(candidates: list[str]) -> list[int]:
    """Writes the table of pieces, and returns each piece's index in candidates, or -1."""
    origins: list[int] = json.loads(go("run", "./train/reader", "vocabulary", "vocabulary/pieces.bin", stdin=json.dumps(candidates)))
    return origins


def read(texts: Iterable[str]) -> list[list[Sentence]]:
    answers = go("run", "./train/reader", "sentences", stdin="\n".join(map(json.dumps, texts))).split("\n")[:-1]
    return [[Sentence(s["text"], tuple(s["tokens"]), s["prose"], s["linear"]) for s in json.loads(answer)] for answer in answers]
