"""The gate, and the students that were compared. Each scores a sentence from the meanings of its pieces."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from examples import CONTEXT, Placed, Tokens
from reading import FORM_BITS, PIECE_BITS, PIECES

RESERVED = 11  # pieces that stand for no letters, and so have no pretrained meaning
NEAR = 24  # tokens of the context that are also seen by themselves
# The sizes that the Go code reads.
LANES, GATE_HIDDEN = 8, 16
WIDTH, SPAN, PHRASES, HIDDEN = 48, 3, 126, 48


@dataclass
class Batch:
    tokens: Tensor  # padded with 0 on the right
    before: Tensor  # the nearest first

    @staticmethod
    def of(placed: Sequence[Placed]) -> "Batch":
        return Batch(padded([p.sentence.tokens for p in placed]), padded([p.before[::-1] for p in placed], CONTEXT))


def padded(rows: list[Tokens], width: int = 0) -> Tensor:
    grid = np.zeros((len(rows), width or max(map(len, rows))), np.int64)
    for line, row in zip(grid, rows, strict=True):
        line[: len(row)] = row
    return torch.from_numpy(grid)


def highest(values: Tensor, present: Tensor) -> Tensor:
    """Pools over tokens, and never gives less than 0."""
    return (values * present[..., None]).amax(1).relu()


def mean(values: Tensor, present: Tensor) -> Tensor:
    return (values * present[..., None]).sum(1) / present.sum(1, keepdim=True).clamp(min=1)


class Table(nn.Module):
    """A row for each piece. It is one function of the piece's meaning, so pieces that training never met get a fitting row too."""

    def __init__(self, meanings: Tensor, width: int, hidden: int) -> None:
        super().__init__()
        self.meanings = meanings
        self.project = nn.Sequential(nn.Linear(meanings.shape[1], hidden), nn.GELU(), nn.Linear(hidden, width))
        self.reserved = nn.Embedding(RESERVED + 1, width, padding_idx=RESERVED)
        self.baked = torch.zeros(PIECES, width)

    @torch.no_grad()
    def bake(self) -> None:
        """Computes every row. Context is read from these, since learning through it too would triple the work."""
        self.eval()
        self.baked = torch.cat([self.rows(some) for some in torch.arange(PIECES).split(4096)])

    def mean(self, tokens: Tensor) -> Tensor:
        return nn.functional.embedding_bag(tokens % PIECES, self.baked, mode="mean", padding_idx=0)

    def rows(self, pieces: Tensor) -> Tensor:
        meanings = self.meanings[pieces]
        if self.training:  # one mask for all rows costs nothing
            meanings = meanings * nn.functional.dropout(torch.ones(meanings.shape[1]), 0.15)
        rows: Tensor = self.project(meanings) + 0.3 * self.reserved(pieces.clamp(max=RESERVED))
        return rows

    def forward(self, tokens: Tensor) -> Tensor:
        if not self.training:
            return nn.functional.embedding(tokens % PIECES, self.baked)
        pieces, index = (tokens % PIECES).unique(return_inverse=True)
        return nn.functional.embedding(index, self.rows(pieces))


class Gate(nn.Module):
    """The strongest piece in each of a few lanes, and a very small network over them."""

    def __init__(self, meanings: Tensor) -> None:
        super().__init__()
        self.table = Table(meanings, LANES, 64)
        self.hidden, self.verdict = nn.Linear(LANES + 1, GATE_HIDDEN), nn.Linear(GATE_HIDDEN, 1)

    def forward(self, batch: Batch) -> Tensor:
        present = batch.tokens > 0
        seen = torch.cat([highest(self.table(batch.tokens), present), 8 / present.sum(1, keepdim=True)], 1)
        scores: Tensor = self.verdict(self.hidden(seen).relu())
        return scores[:, 0]


class Student(nn.Module):
    """Pools what `read` finds in a sentence, and weighs it against the text before. By itself it is static embeddings with a small network."""

    def __init__(self, meanings: Tensor, width: int = 96, found: int = 96) -> None:
        super().__init__()
        self.table, self.forms = Table(meanings, width, 96), nn.Linear(FORM_BITS, width, bias=False)
        self.hidden, self.verdict = nn.Linear(found + 3 * width, HIDDEN), nn.Linear(HIDDEN, 1)
        self.dropout = nn.Dropout(0.15)

    def read(self, rows: Tensor, present: Tensor) -> Tensor:
        return rows

    def forward(self, batch: Batch) -> Tensor:
        own, present = self.table(batch.tokens), batch.tokens > 0
        forms = batch.tokens[..., None] >> (PIECE_BITS + torch.arange(FORM_BITS)) & 1
        found = self.read((own + self.forms(forms.float())) * present[..., None], present)
        seen = [highest(found, present), mean(own, present), self.table.mean(batch.before[:, :NEAR]), self.table.mean(batch.before)]
        scores: Tensor = self.verdict(self.hidden(self.dropout(torch.cat(seen, 1))).relu())
        return scores[:, 0]


class Convolution(Student):
    """Finds phrases of three pieces."""

    def __init__(self, meanings: Tensor) -> None:
        super().__init__(meanings, WIDTH, PHRASES)
        self.phrases = nn.Linear(SPAN * WIDTH, PHRASES)

    def read(self, rows: Tensor, present: Tensor) -> Tensor:
        shifted = nn.functional.pad(rows, (0, 0, SPAN - 1, 0))
        found: Tensor = self.phrases(torch.cat([shifted[:, at : at + rows.shape[1]] for at in range(SPAN)], 2))
        return found


class Transformer(Student):
    """One layer of attention, at about the cost of the convolution."""

    def __init__(self, meanings: Tensor) -> None:
        super().__init__(meanings, WIDTH, PHRASES)
        self.heads = 4
        self.mix, self.out, self.widen = nn.Linear(WIDTH, 3 * WIDTH), nn.Linear(WIDTH, WIDTH), nn.Linear(WIDTH, PHRASES)
        self.by_distance = nn.Parameter(-torch.arange(-8, 9).abs() * torch.tensor([1, 0.5, 0.2, 0])[:, None])

    def read(self, rows: Tensor, present: Tensor) -> Tensor:
        at = torch.arange(rows.shape[1])
        bias = self.by_distance[:, (at[:, None] - at).clamp(-8, 8) + 8] - 1e4 * ~present[:, None, None, :]
        query, key, value = self.mix(rows).unflatten(2, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        attended = nn.functional.scaled_dot_product_attention(query, key, value, bias).transpose(1, 2).flatten(2)
        found: Tensor = self.widen(rows + self.out(attended))
        return found


def by_length(placed: Sequence[Placed], size: int) -> list[list[int]]:
    """Groups indices so that little of a batch is padding."""
    order = sorted(range(len(placed)), key=lambda i: len(placed[i].sentence.tokens))
    return [order[at : at + size] for at in range(0, len(order), size)]


@torch.no_grad()
def score(network: Gate | Student, placed: Sequence[Placed]) -> Tensor:
    network.table.bake()
    network.eval()
    scores = torch.empty(len(placed))
    for group in by_length(placed, 512):
        scores[group] = network(Batch.of([placed[i] for i in group]))
    return scores
