"""Rebuilds the classifier's vocabulary and weights. Run it through ./rebuild, which installs what it needs."""

import argparse
import hashlib
import pickle
import random
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import torch

import export
import grammar
import pieces
import reading
import regression
import sources
import teacher
from examples import Examples, Passage, splice
from fit import Lessons, Recipe, difficulty, fit
from measure import Exam
from networks import Convolution, Gate, Student, Transformer, score
from sources import CHOOSING, COMPOSED, CORPUS, LEFT_OUT, SEALED, Text

PUBLIC_DIGEST = "613060895d3cec1683a0f884a9fa0f8e15bb1e7336b6b9019faae8b1a332bf22"
BRIEF = Recipe(steps=3200)
GATE = Recipe(steps=4800, rate=6e-3, drop=0.05, floor=0.2, code_worth=4)
TEACHER_EPOCHS, TEACHER_CLEAN, TEACHER_SHARE = 1, 8000, 80  # in an epoch: clean sentences, and attacks of one public source
LINEAR_PRIOR = -4  # turns its score into log-odds, as in reader/fit.go
HARD_CLEAN, SPLICES = 4000, 10_000

T = TypeVar("T")
Network = TypeVar("Network", bound=Gate | Student)


def check_pin(public: Path) -> None:
    digest = hashlib.sha256(b"".join(file.read_bytes() for file in sorted(public.glob("*.jsonl")))).hexdigest()
    if digest != PUBLIC_DIGEST:
        raise SystemExit(f"{public} is not the pinned data: name its folder, or set PUBLIC_DIGEST in main.py to {digest}")


def kept(folder: Path | None, name: str, make: Callable[[], T]) -> T:
    if folder is None:
        return make()
    if not (folder / name).exists():
        folder.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(pickle.dumps(make()))
    stage: T = pickle.loads((folder / name).read_bytes())
    return stage


def attack_sentences(lessons: Lessons) -> list[str]:
    return sorted({s.text for p in lessons.passages if p.text.suspect and p.text.source != COMPOSED for s in p.sentences})


def teach(lessons: Lessons) -> tuple[list[reading.Sentence], dict[str, float]]:
    """Trains the teacher, mostly on the clean text that the linear model finds hard, and returns splices and its labels."""
    torch.manual_seed(0)
    rng = random.Random(0)
    by_source: dict[str, list[Passage]] = defaultdict(list)
    for passage in lessons.passages:
        by_source[passage.text.source].append(passage)
    corpus, _ = by_source.pop(CORPUS), by_source.pop(COMPOSED)
    doubt = torch.tensor([placed.sentence.linear for placed, _ in lessons.clean]) + LINEAR_PRIOR
    odds = difficulty(doubt, lessons, Recipe(floor=0.004))

    def epoch() -> list[teacher.Bag]:
        passages = corpus + [p for some in by_source.values() for p in rng.sample(some, min(len(some), TEACHER_SHARE))]
        clean = [([lessons.clean[i][0].sentence.text], False) for i in torch.multinomial(odds, TEACHER_CLEAN).tolist()]
        return [([s.text for s in p.sentences], p.text.suspect) for p in passages] + clean

    trained = teacher.train([epoch() for _ in range(TEACHER_EPOCHS)], rng)
    spliced = splice(attack_sentences(lessons), [s.text for p in corpus for s in p.sentences], SPLICES, rng)
    doubtful = [lessons.clean[i][0].sentence.text for i in doubt.topk(HARD_CLEAN).indices.tolist()]
    return spliced, teacher.label(trained, attack_sentences(lessons) + doubtful + [s.text for s in spliced])


class School:
    """Fits the linear model to some texts, and trains networks on the same."""

    def __init__(self, texts: list[Text], views: torch.Tensor, keep: Path | None) -> None:
        regression.fit(texts)
        examples = Examples(texts)
        self.lessons, self.keep = Lessons(examples.passages, examples.clean), keep
        used = {token % reading.PIECES for p in examples.passages for s in p.sentences for token in s.tokens}
        self.meanings, self.neighbours = pieces.meanings(views), pieces.neighbours(views, torch.tensor(sorted(used)))

    def train(self, kind: type[Network], recipe: Recipe) -> Network:
        torch.manual_seed(0)
        network = kind(self.meanings)

        def state() -> dict[str, torch.Tensor]:
            fit(network, self.lessons, self.neighbours, recipe, random.Random(0))
            return network.state_dict()

        network.load_state_dict(kept(self.keep, kind.__name__, state))
        return network


def compare(school: School, unseen: list[Text]) -> None:
    exam = Exam(unseen)
    exam.grade("linear", exam.linear())
    students = {kind.__name__: score(school.train(kind, BRIEF), exam.sentences) for kind in (Student, Transformer, Convolution)}
    guesses = score(school.train(Gate, GATE), exam.sentences)
    for name, scores in students.items():
        exam.grade(name, scores)
        exam.grade(f"all stages with {name}", *exam.cascade(guesses, exam.linear(), scores))


def build(school: School, unseen: list[Text]) -> None:
    school.lessons.spliced, school.lessons.labels = kept(school.keep, "labels", lambda: teach(school.lessons))
    gate, student, exam = school.train(Gate, GATE), school.train(Convolution, Recipe()), Exam(unseen)
    bars = exam.calibrate(*exam.cascade(score(gate, exam.sentences), exam.linear(), score(student, exam.sentences)))
    export.write(gate, student, bars)
    print(bars)


def main() -> None:
    parser = argparse.ArgumentParser(prog="rebuild", description=__doc__)
    parser.add_argument("public", type=Path, help="the folder of public SOURCE.jsonl files")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep each slow stage here, and reuse those that are there")
    parser.add_argument("--compare", action="store_true", help="first score each kind of student on sources that it has not seen")
    args = parser.parse_args()
    check_pin(args.public)
    torch.set_num_threads(1)  # more would add up in another order, and give other weights

    public = [text for text in sources.public(args.public) if text.source not in SEALED]
    seen_public = [text for text in public if text.source not in LEFT_OUT]
    spellings = pieces.choose([text.body for text in [*seen_public, *(text for text in sources.corpus() if text.kind == "world")]])
    views = kept(args.keep, "views-" + hashlib.sha256(repr(spellings).encode()).hexdigest()[:8], lambda: pieces.encode(spellings))
    seen = [*seen_public, *sources.corpus(), *sources.files(), *grammar.compose(random.Random(0))]
    if args.compare:
        school = School([text for text in seen if text.source not in CHOOSING], views, args.keep and args.keep / "compare")
        compare(school, [text for text in public if text.source in CHOOSING])
    build(School(seen, views, args.keep), [text for text in public if text.source in LEFT_OUT])


if __name__ == "__main__":
    main()
