"""The pretrained encoder that the teacher and the meanings of pieces start from."""

from typing import Any

import torch
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer
from transformers import AutoModel

NAME = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
REVISION = "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
START, PAD, END = 0, 1, 2


def encoder() -> Any:
    return AutoModel.from_pretrained(NAME, revision=REVISION, add_pooling_layer=False).eval()


def tokenizer() -> Any:
    loaded = Tokenizer.from_file(hf_hub_download(NAME, "tokenizer.json", revision=REVISION))
    loaded.no_padding()
    loaded.no_truncation()
    return loaded


def quantised(model: Any) -> Any:
    """Returns a copy that computes in bytes, at about twice the speed."""
    quantization: Any = torch.ao.quantization
    return quantization.quantize_dynamic(model, {torch.nn.Linear})
