"""Fine-tunes the pretrained encoder to score one sentence, and has it label text for the student."""

import random
from typing import Any

import torch
from torch import Tensor, nn

import base

FROZEN_LAYERS = 5
MAX_TOKENS = 56
BATCH = 32

Bag = tuple[list[str], bool]  # sentences, and whether any of them is an attack


class Teacher(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.encoder: Any = base.encoder()
        self.verdict = nn.Linear(self.encoder.config.hidden_size, 1)
        # The lower layers align the languages, which mostly English samples would undo.
        for frozen in [self.encoder.embeddings, *self.encoder.encoder.layer[:FROZEN_LAYERS]]:
            frozen.requires_grad_(False)

    def forward(self, rows: list[list[int]]) -> Tensor:
        ids = nn.utils.rnn.pad_sequence([torch.tensor(row) for row in rows], batch_first=True, padding_value=base.PAD)
        present = ids != base.PAD
        states = self.encoder(ids, attention_mask=present).last_hidden_state
        scores: Tensor = self.verdict((states * present[..., None]).sum(1) / present.sum(1, keepdim=True))
        return 3 * scores[:, 0]


def tokenise(texts: list[str]) -> list[list[int]]:
    tokenizer = base.tokenizer()
    tokenizer.enable_truncation(MAX_TOKENS)
    return [encoding.ids for encoding in tokenizer.encode_batch(texts)]


def train(epochs: list[list[Bag]], rng: random.Random) -> Teacher:
    teacher = Teacher()
    batches = []
    for bags in epochs:
        rows = iter(tokenise([text for texts, _ in bags for text in texts]))
        items = [([next(rows) for _ in texts], float(suspect)) for texts, suspect in bags]
        items.sort(key=lambda item: max(map(len, item[0])) + rng.uniform(0, 6))
        epoch = [items[at : at + BATCH] for at in range(0, len(items), BATCH)]
        batches += rng.sample(epoch, len(epoch))
    optimiser = torch.optim.AdamW([p for p in teacher.parameters() if p.requires_grad], fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 8e-5, total_steps=len(batches), pct_start=0.1, anneal_strategy="linear")
    for step, batch in enumerate(batches):
        scores = teacher([row for bag, _ in batch for row in bag]).split([len(bag) for bag, _ in batch])
        wanted = torch.tensor([suspect for _, suspect in batch])
        loss = nn.functional.binary_cross_entropy_with_logits(torch.stack([bag.max() for bag in scores]), wanted)
        optimiser.zero_grad()
        torch.autograd.backward(loss)
        nn.utils.clip_grad_norm_(teacher.parameters(), 1)
        optimiser.step()
        schedule.step()
        if step % 50 == 0:
            print(f"teacher: step {step} of {len(batches)}, loss {loss.item():.3f}")
    return teacher


@torch.no_grad()
def label(teacher: Teacher, texts: list[str]) -> dict[str, float]:
    quick, texts = base.quantised(teacher.eval()), sorted(set(texts))
    ordered = sorted(zip(tokenise(texts), texts, strict=True), key=lambda pair: len(pair[0]))
    labels: dict[str, float] = {}
    for at in range(0, len(ordered), 48):
        rows, batch = zip(*ordered[at : at + 48], strict=True)
        labels.update(zip(batch, quick(list(rows)).tolist(), strict=True))
    return labels
