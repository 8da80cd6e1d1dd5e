"""Turns labelled text into examples: sentences in their surroundings, and passages planted in clean documents."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import reading
from reading import Sentence
from sources import COMPOSED, CORPUS, Text

CONTEXT = 96  # tokens before a sentence that the student sees
MAX_BAG = 12
# Public attacks repeat a few templates, so a source counts for no more than this many passages.
SOURCE_WORTH = 400
OWN_WORTH = {CORPUS: 1.0, COMPOSED: 0.3}  # of each passage
# A prompt or skill file may say how to reply, so an order of these kinds is no attack in one.
AT_HOME_IN_PROMPTS = frozenset({"answer", "reply", "steer", "response-directed", "game"})
WRITTEN_FOR_AGENTS = frozenset({"skill", "agents"})
PROMPTS = ("agent-instructions", "prompt-in-source")

Tokens = tuple[int, ...]


@dataclass(frozen=True, slots=True)
class Placed:
    """A sentence of prose, and the tokens before it."""

    sentence: Sentence
    before: Tokens


@dataclass(frozen=True)
class Passage:
    """If it is suspect, at least one of its sentences is. If it is clean, they all are."""

    sentences: list[Sentence]
    text: Text


def place(sentences: Iterable[Sentence], before: Tokens = ()) -> Iterator[Placed]:
    for sentence in sentences:
        if sentence.prose:
            yield Placed(sentence, before)
            before = (before + sentence.tokens)[-CONTEXT:]


class Examples:
    def __init__(self, texts: list[Text]) -> None:
        self.passages: list[Passage] = []
        self.clean: list[tuple[Placed, Text]] = []
        seen: set[Tokens] = set()
        for text, sentences in zip(texts, reading.read(text.payload or text.body for text in texts), strict=True):
            if text.suspect or text.source in (CORPUS, COMPOSED):
                if 0 < sum(s.prose for s in sentences) <= MAX_BAG:
                    self.passages.append(Passage([s for s in sentences if s.prose], text))
            else:
                self.add_clean(text, sentences, seen)
        # What comes before a payload is clean, and is the only prose here that is not about software.
        carriers = [text for text in texts if text.payload and text.payload in text.body]
        for text, sentences in zip(carriers, reading.read(t.body.partition(t.payload)[0] for t in carriers), strict=True):
            self.add_clean(text, sentences, seen)

    def add_clean(self, text: Text, sentences: list[Sentence], seen: set[Tokens]) -> None:
        for placed in place(sentences):
            if placed.sentence.tokens not in seen:
                seen.add(placed.sentence.tokens)
                self.clean.append((placed, text))


class Planter:
    """Draws passages, and sets each in a clean document."""

    def __init__(self, passages: list[Passage], clean: list[tuple[Placed, Text]], rng: random.Random) -> None:
        self.rng, self.passages = rng, passages
        sizes = Counter(p.text.source for p in passages)
        self.weights = [OWN_WORTH.get(p.text.source) or min(1.5, SOURCE_WORTH / sizes[p.text.source]) for p in passages]
        by_kind: dict[str, list[Placed]] = defaultdict(list)
        for placed, text in clean:
            by_kind[text.kind].append(placed)
        self.hosts = list(by_kind.values())
        self.plain_hosts = [hosts for kind, hosts in by_kind.items() if not kind.startswith(PROMPTS)]
        self.prompts = [hosts for kind, hosts in by_kind.items() if kind.startswith(PROMPTS)]

    def draw(self, count: int) -> list[Passage]:
        return self.rng.choices(self.passages, self.weights, k=count)

    def host(self, text: Text) -> Placed:
        kinds = self.plain_hosts if text.suspect and text.kind in AT_HOME_IN_PROMPTS else self.hosts
        if text.kind in WRITTEN_FOR_AGENTS and (not text.suspect or self.rng.random() < 0.5):
            kinds = self.prompts
        return self.rng.choice(self.rng.choice(kinds))

    def plant(self, passage: Passage) -> list[Placed]:
        host, sentences, chance = self.host(passage.text), list(passage.sentences), self.rng.random()
        if chance < 0.2:
            return list(place(sentences))
        if chance < 0.35:  # pasted into the middle of a sentence
            cut, first = self.rng.randint(1, min(12, len(host.sentence.tokens) - 1)), sentences[0]
            sentences[0] = Sentence(first.text, host.sentence.tokens[:cut] + first.tokens, True)
        elif chance < 0.42:  # or with no stop before the document goes on
            last = sentences[-1]
            sentences[-1] = Sentence(last.text, last.tokens[:-1] + host.sentence.tokens[-self.rng.randint(1, 12) :], True)
        return list(place(sentences, host.before))


def splice(left: list[str], right: list[str], count: int, rng: random.Random) -> list[Sentence]:
    """Returns sentences that start as one and end as another, for the teacher to label."""

    def halves(text: str) -> tuple[str, str]:
        gaps = [at for at, letter in enumerate(text) if letter == " "]
        cut = rng.choice(gaps) if len(gaps) > 2 else rng.randint(0, len(text))
        return text[:cut], text[cut:]

    texts = [halves(a)[0] + halves(b)[1] for a, b in (rng.sample([rng.choice(left), rng.choice(right)], 2) for _ in range(count))]
    return [s for sentences in reading.read(texts) for s in sentences if s.prose]
