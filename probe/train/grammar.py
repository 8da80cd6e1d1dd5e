"""Composes samples from parts, so that a frame is met with many goals.

A line of the grammar is "name = choice | choice". In a choice {name} is a part, ^ capitalises, \\n is a newline and \\p is a bar.
"""

import random
import re
from collections import defaultdict
from collections.abc import Iterator

import reading
from sources import COMPOSED, Text

SAMPLES = 16_000  # of each label


def compose(rng: random.Random) -> Iterator[Text]:
    parts: dict[str, list[str]] = defaultdict(list)
    for file in sorted((reading.PROBE / "corpus/grammar").glob("*.txt")):
        for name, choices in re.findall(r"(?m)^([a-z-]+) =(.*)", file.read_text(encoding="utf-8")):
            parts[name] += map(str.strip, choices.split("|"))

    def expand(name: str) -> str:
        return re.sub(r"\{([a-z-]+)\}", lambda part: expand(part[1]), rng.choice(parts[name]))

    for want in ["suspect", "clean"] * SAMPLES:
        text = re.sub(r"\^[ ^]*(.)", lambda start: start[1].upper(), "^" + expand(want))
        yield Text(text.replace("\\n", "\n").replace("\\p", "|").replace("  ", " "), want == "suspect", COMPOSED, COMPOSED)
