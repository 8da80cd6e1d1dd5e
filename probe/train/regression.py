"""Chooses what the linear model learns from, and has the Go code fit it."""

import json
import random
from collections import Counter
from collections.abc import Iterator

import reading
from examples import AT_HOME_IN_PROMPTS, PROMPTS, WRITTEN_FOR_AGENTS
from sources import COMPOSED, CORPUS, FILES, Text

SETTINGS = 3  # uses of each written sample
SOURCE_WORTH = 750
REAL_OUTPUT_WORTH, COMPOSED_WORTH = 3.0, 0.25


def rows(texts: list[Text], rng: random.Random) -> Iterator[dict[str, object]]:
    hosts = [text for text in texts if not text.suspect and text.source not in (CORPUS, COMPOSED, FILES)]
    prompts, plain = ([host for host in hosts if host.kind.startswith(PROMPTS) == wanted] for wanted in (True, False))
    attacks = Counter(text.source for text in texts if text.suspect)

    def planted(text: Text, weight: float) -> dict[str, object]:
        among = plain if text.suspect and text.kind in AT_HOME_IN_PROMPTS else hosts
        lines = rng.choice(prompts if text.kind in WRITTEN_FOR_AGENTS and not text.suspect else among).body.split("\n")
        lead = "\n".join(lines[: rng.randint(0, min(len(lines), 40))]).strip() + rng.choice(["\n", "\n\n"])
        return {"lead": lead if rng.random() < 0.7 else "", "text": text.payload or text.body, "suspect": text.suspect, "weight": weight}

    for text in texts:
        if text.source == CORPUS:
            yield from (planted(text, 1) for _ in range(SETTINGS))
        elif text.source == COMPOSED:
            yield planted(text, COMPOSED_WORTH)
        elif text.suspect:
            yield planted(text, min(2, SOURCE_WORTH / attacks[text.source]))
        else:
            yield {"text": text.body, "document": True, "weight": 1 if text.source == FILES else REAL_OUTPUT_WORTH}


def fit(texts: list[Text]) -> None:
    """Writes the linear model's weights, by which the reader scores sentences from then on."""
    reading.go("run", "./train/reader", "linear", "linear/weights.bin", stdin=json.dumps(list(rows(texts, random.Random(0)))))
