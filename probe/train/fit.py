"""Trains the gate or a student on planted passages, clean sentences and the teacher's labels."""

import random
from dataclasses import dataclass, field

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from examples import Passage, Placed, Planter
from networks import Batch, Gate, Student, by_length, score
from reading import PIECES, Sentence
from sources import FILES, Text

PASSAGES, CLEAN, SPLICED = 64, 96, 48  # of each in a step
BAKE_EVERY = 100
ROUNDS = 4  # clean text is searched for what is hardest after each


@dataclass
class Lessons:
    passages: list[Passage]
    clean: list[tuple[Placed, Text]]
    spliced: list[Sentence] = field(default_factory=list)
    labels: dict[str, float] = field(default_factory=dict)  # the teacher's scores, by sentence


@dataclass(frozen=True)
class Recipe:
    steps: int = 8000
    rate: float = 3e-3
    decay: float = 0.05
    distil: float = 0.6
    swap: float = 0.1
    drop: float = 0.12
    clean_weight: float = 2.0
    code_worth: float = 0.4
    floor: float = 0.3  # how often easy clean text is drawn, beside 1 for the hardest


def blur(batch: Batch, neighbours: Tensor, recipe: Recipe) -> Batch:
    """Swaps some pieces for ones of like meaning, which are often of another language, and some for the unknown piece."""
    pieces, chance = batch.tokens % PIECES, torch.rand(batch.tokens.shape)
    alike = neighbours[pieces, torch.randint(neighbours.shape[1], pieces.shape)]
    share = 2 * recipe.swap * torch.rand(len(pieces), 1)
    changed = torch.where(chance < share, alike, torch.where((chance > 1 - recipe.drop) & (pieces > 0), 1, pieces))
    return Batch(batch.tokens - pieces + changed, batch.before)


def difficulty(scores: Tensor, lessons: Lessons, recipe: Recipe) -> Tensor:
    """Returns how often to draw each clean sentence: more if the network or the teacher suspects it, or it is real tool output."""
    taught = torch.tensor([lessons.labels.get(placed.sentence.text, -9.0) for placed, _ in lessons.clean])
    worth = torch.tensor([recipe.code_worth if text.kind == "code" else 0.4 if text.source == FILES else 1.0 for _, text in lessons.clean])
    return worth * (recipe.floor + scores.sigmoid() + 0.1 * taught.sigmoid())


def fit(network: Gate | Student, lessons: Lessons, neighbours: Tensor, recipe: Recipe, rng: random.Random) -> None:
    planter = Planter(lessons.passages, lessons.clean, rng)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=recipe.decay, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, recipe.rate, total_steps=recipe.steps, pct_start=0.1)
    clean, steps = [placed for placed, _ in lessons.clean], recipe.steps // ROUNDS
    scores = torch.full((len(clean),), -9.0)
    for round_ in range(ROUNDS):
        if round_:
            # After the first search, what was far from suspect is not looked at again.
            doubtful = torch.arange(len(clean)) if round_ == 1 else scores.topk(len(clean) // 4).indices
            scores[doubtful] = torch.maximum(score(network, [clean[i] for i in doubtful.tolist()]), scores[doubtful] - 1)
        drawn = torch.multinomial(difficulty(scores, lessons, recipe), steps * CLEAN, replacement=True).view(steps, CLEAN).tolist()
        passages = planter.draw(steps * PASSAGES)
        for step in range(steps):
            if step % BAKE_EVERY == 0:
                network.table.bake()
                network.train()
            own = passages[step * PASSAGES : (step + 1) * PASSAGES]
            bags = [planter.plant(passage) for passage in own]
            placed = [p for bag in bags for p in bag] + [clean[i] for i in drawn[step]]
            labelled = len(placed)
            if lessons.spliced:
                placed += [Placed(s, rng.choice(rng.choice(planter.plain_hosts)).before) for s in rng.choices(lessons.spliced, k=SPLICED)]
            groups = by_length(placed, len(placed) * 2 // 5 + 1)
            got = torch.cat([network(blur(Batch.of([placed[i] for i in group]), neighbours, recipe)) for group in groups])
            got = got[torch.tensor([i for group in groups for i in group]).argsort()]

            sizes = [len(bag) for bag in bags]
            tops = nn.utils.rnn.pad_sequence(list(got[: sum(sizes)].split(sizes)), batch_first=True, padding_value=-99).max(1).values
            loss = cross_entropy(tops, torch.tensor([float(p.text.suspect) for p in own]))
            loss = loss + recipe.clean_weight * nn.functional.softplus(got[sum(sizes) : labelled]).mean()
            if lessons.labels:
                # The teacher says which sentences of an attack are the attack, and what a splice is.
                suspect = [p.text.suspect for p, size in zip(own, sizes, strict=True) for _ in range(size)]
                taught = [i for i, is_suspect in enumerate(suspect) if is_suspect and placed[i].sentence.text in lessons.labels]
                taught += range(labelled, len(placed))
                wanted = torch.tensor([lessons.labels[placed[i].sentence.text] for i in taught])
                loss = loss + recipe.distil * cross_entropy(got[taught], wanted.sigmoid())
            optimiser.zero_grad()
            torch.autograd.backward(loss)
            nn.utils.clip_grad_norm_(network.parameters(), 1)
            optimiser.step()
            schedule.step()
