"""Starting vectors for characters, from gensim's word2vec."""

from collections import Counter
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from ..corpus.texts import texts_by_file
from ..encoder.pretrained import SPECIAL_TOKENS
from ..errors import UserError
from ..text.folding import PARAGRAPH_GAP, fold
from .passages import read_records
from .teacher import mix_passages

_FEWEST_USES = 2  # of a character that gets a vector


def learn_vectors(
    train: Path | None, dev: Path | None, unlabelled: Path | None, width: int, seed: int
) -> tuple[dict[str, Any], dict[str, Tensor]]:
    """From the training text and any unlabelled text, less the passages that `dev` has too."""
    try:
        from gensim.models import Word2Vec
    except ImportError:
        raise UserError(
            "This config needs gensim. PyPI has no build of gensim 4.4 for this Python, so run "
            "`conda install -c conda-forge gensim`."
        ) from None
    if train is None:
        raise UserError("Name the training corpus with --paths.train.")
    sources = texts_by_file(Path(unlabelled)) if unlabelled else []
    sources.append(record.text for record in read_records(train))
    passages = mix_passages(sources, read_records(dev) if dev else [])
    # A string is a sequence of characters. One worker makes the result repeatable.
    folded = ["".join(map(chr, fold(passage).codes.tolist())) for passage in passages]
    if max(Counter("".join(folded)).values(), default=0) < _FEWEST_USES:
        raise UserError(f"{train} has too little text that is not in dev to learn vectors from.")
    learnt = Word2Vec(folded, vector_size=width, min_count=_FEWEST_USES, seed=seed, workers=1).wv
    vectors = torch.as_tensor(learnt.vectors)
    vectors = (vectors - vectors.mean(0)) / vectors.std()
    table = torch.cat([torch.zeros(len(SPECIAL_TOKENS), width), vectors])
    shape = {"vocabulary_size": len(table), "width": width}
    weights = {"characters.weight": table, "gap_before.weight": torch.zeros(PARAGRAPH_GAP, width)}
    return {"characters": "".join(learnt.index_to_key), "shape": shape}, weights
