"""Chooses the probe's vocabulary, and asks the pretrained encoder what each piece of it means."""

import json
import re
import unicodedata
from collections import Counter
from pathlib import Path

import torch
from huggingface_hub import hf_hub_download
from torch import Tensor
from torch.nn.functional import normalize

import base
import reading

# The encoder's own pieces are shared among a hundred languages, and hold few whole English words.
WORD_LIST = ("google-bert/bert-base-uncased", "86b5e0934494bd15c9632b12f734a8a67f723594")
SCRIPTS = ("LATIN", "CYRILLIC", "GREEK", "ARABIC", "HEBREW", "DEVANAGARI", "THAI", "CJK", "HIRAGANA", "KATAKANA", "HANGUL")
WORD_START = "▁"
MIN_USES = 6
DIRECTIONS = 256


def choose(texts: list[str]) -> list[list[int]]:
    """Builds the vocabulary, and returns each piece in the encoder's tokens. A reserved piece has none."""
    tokenizer = base.tokenizer()
    scores = dict(json.loads(tokenizer.to_str())["model"]["vocab"])
    used = Counter(token for encoding in tokenizer.encode_batch(texts) for token in encoding.tokens)

    def rank(piece: str) -> tuple[int, float]:
        letters = piece.lstrip(WORD_START)
        if len(letters) <= 1 or used[piece] >= 2:
            return 0, -scores[piece]
        return 1 if unicodedata.name(letters[0], "").startswith(SCRIPTS) else 2, -scores[piece]

    listed = json.loads(Path(hf_hub_download(WORD_LIST[0], "tokenizer.json", revision=WORD_LIST[1])).read_bytes())["model"]["vocab"]
    uses = Counter(word for text in texts for word in set(re.findall(r"\b[a-z]{3,20}\b", text.lower())))
    words = {word for word in listed if re.fullmatch("[a-z]{3,20}", word)} | {word for word, n in uses.items() if n >= MIN_USES}
    candidates = [WORD_START + word for word in sorted(words)] + sorted(scores, key=rank)

    def spell(piece: str) -> list[int]:
        return [tokenizer.token_to_id(piece)] if piece in scores else list(tokenizer.encode(piece[1:], add_special_tokens=False).ids)

    return [spell(candidates[at]) if at >= 0 else [] for at in reading.build_vocabulary(candidates)]


@torch.no_grad()
def encode(spellings: list[list[int]]) -> Tensor:
    """Returns each piece as the encoder takes it in, and as it understands it alone. The second is aligned across languages."""
    model = base.encoder()
    quick, views = base.quantised(model), torch.zeros(2, len(spellings), model.config.hidden_size)
    for length in {len(spelling) for spelling in spellings} - {0}:
        for some in torch.tensor([at for at, spelling in enumerate(spellings) if len(spelling) == length]).split(512):
            ids = torch.tensor([[base.START, *spellings[at], base.END] for at in some.tolist()])
            views[0, some] = model.embeddings.word_embeddings(ids[:, 1:-1]).mean(1)
            views[1, some] = quick(ids).last_hidden_state.mean(1)
    return views


def meanings(views: Tensor) -> Tensor:
    """Joins the main directions of both views, partly whitened so that no few of them dominate."""
    parts = []
    for view in views:
        centred = normalize(view - view.mean(0), dim=1) * view.any(1, keepdim=True)
        variances, directions = torch.linalg.eigh(centred.T @ centred)
        main = centred @ directions[:, -DIRECTIONS:] / variances[-DIRECTIONS:] ** 0.25
        parts.append(main / main.std())
    return torch.cat(parts, 1)


def neighbours(views: Tensor, pieces: Tensor, count: int = 12) -> Tensor:
    """Returns for each of pieces those that the encoder understands most alike. Any other is its own neighbour."""
    understood = normalize(views[1] - views[1].mean(0), dim=1)
    nearest = torch.arange(len(understood))[:, None].repeat(1, count)
    for some in pieces[views[1][pieces].any(1)].split(1024):
        nearest[some] = (understood[some] @ understood.T).topk(count).indices
    return nearest
