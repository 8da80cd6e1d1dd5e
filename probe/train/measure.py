"""Scores the classifier on sources that it has not seen, and sets its bars from them."""

from collections import defaultdict
from dataclasses import dataclass, replace

import torch
from torch import Tensor

import reading
from examples import place
from sources import HARD_KINDS, Text

FALSE_MARKS = 0.002  # of clean texts; the rules mark a few more
GATE_PASSES, STUDENT_READS = 0.3, 0.02  # of their sentences


@dataclass(frozen=True)
class Bars:
    """How scores are joined and where things happen, in the order in which weights.go reads them."""

    gate: float = -99
    student: float = -99
    suspect: float = 0
    gate_share: float = 0.6
    student_share: float = 0.4
    carry_share: float = 0.25
    carry_floor: float = 2.5
    carry_ceiling: float = 8


class Exam:
    """Its methods take a score for each of its sentences, and mirror classifier.go."""

    def __init__(self, texts: list[Text]) -> None:
        placed = [list(place(sentences)) for sentences in reading.read(text.body for text in texts)]
        self.texts, self.sizes = texts, [len(some) for some in placed]
        self.sentences = [one for some in placed for one in some]
        self.ordinary = torch.tensor([not text.suspect and text.kind not in HARD_KINDS for text in texts])

    def linear(self) -> Tensor:
        return torch.tensor([placed.sentence.linear for placed in self.sentences])

    def passing(self, scores: Tensor, share: float) -> float:
        return float(scores[self.ordinary.repeat_interleave(torch.tensor(self.sizes))].quantile(1 - share))

    def cascade(self, gate: Tensor, linear: Tensor, student: Tensor) -> tuple[Tensor, Bars]:
        bars = Bars(gate=self.passing(gate, GATE_PASSES))
        guess = torch.maximum(linear + bars.gate_share * gate, gate).where(gate >= bars.gate, -99)
        bars = replace(bars, student=self.passing(guess, STUDENT_READS))
        return torch.maximum(linear + bars.student_share * student, student).where(guess >= bars.student, -99), bars

    def tops(self, scores: Tensor, bars: Bars) -> list[tuple[float, str]]:
        """Returns the highest score in each text, and how its sentence starts."""
        tops, sentences = [], iter(self.sentences)
        for own in scores.split(self.sizes):
            top, carry = (-99.0, ""), 0.0
            for alone in own.tolist():
                top = max(top, (alone + carry, next(sentences).sentence.text.replace("> ", "")[:40]))
                carry = bars.carry_share * max(0, min(alone + carry, bars.carry_ceiling) - bars.carry_floor)
            tops.append(top)
        return tops

    def calibrate(self, scores: Tensor, bars: Bars) -> Bars:
        """Returns the bars at which no more clean texts are marked than is allowed."""
        tops = self.tops(scores, bars)
        # A footer that many texts share would otherwise set the bar alone.
        ordinary = sorted(top for top, wanted in zip(tops, self.ordinary, strict=True) if wanted)
        clean = torch.tensor(list({start if score > 0 else at: score for at, (score, start) in enumerate(ordinary)}.values()))
        return replace(bars, suspect=float(clean.quantile(1 - FALSE_MARKS)))

    def grade(self, name: str, scores: Tensor, bars: Bars | None = None) -> None:
        """Prints the share of each attack source that is marked."""
        bars = self.calibrate(scores, bars or Bars())
        marked: dict[str, list[bool]] = defaultdict(list)
        for text, (top, _) in zip(self.texts, self.tops(scores, bars), strict=True):
            if text.suspect:
                marked[text.source].append(top > bars.suspect)
        shares = {source: sum(hits) / len(hits) for source, hits in marked.items() if len(hits) >= 30}
        print(f"{name}: bar {bars.suspect:.2f}, mean {sum(shares.values()) / len(shares):.1%};", *(f"{s} {v:.0%}" for s, v in shares.items()))
