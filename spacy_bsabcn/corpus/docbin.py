"""Records as spaCy Docs and DocBin files."""

import zlib
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from spacy.tokens import Doc, DocBin, Span
from spacy.vocab import Vocab

from ..errors import UserError
from ..files import staged
from .records import UNKNOWN, Mention, Record


def to_doc(record: Record, vocab: Vocab) -> Doc:
    """One token a character, so that every span fits."""
    doc = Doc(vocab, words=list(record.text), spaces=[False] * len(record.text))
    doc.set_ents(
        [Span(doc, *entity) for entity in record.entities if entity.label != UNKNOWN],
        missing=[doc[start:end] for start, end, label in record.entities if label == UNKNOWN],
    )
    if record.spans:
        doc.spans["sc"] = [Span(doc, *span) for span in record.spans]
    return doc


def from_doc(doc: Doc) -> Record:
    entities = [Mention(ent.start_char, ent.end_char, ent.label_) for ent in doc.ents]
    edges = np.flatnonzero(np.diff(doc.to_array("ENT_IOB") == 0, prepend=False, append=False))
    for first, after in edges.reshape(-1, 2).tolist():
        unknown = doc[first:after]
        entities.append(Mention(unknown.start_char, unknown.end_char, UNKNOWN))
    spans = [Mention(s.start_char, s.end_char, s.label_) for s in doc.spans.get("sc", [])]
    return Record(doc.text, sorted(entities), spans)


def write_docbin(records: Iterable[Record], path: Path) -> None:
    vocab = Vocab()
    docs = DocBin(attrs=["ENT_IOB", "ENT_TYPE"], docs=(to_doc(record, vocab) for record in records))
    with staged(path) as scratch:
        docs.to_disk(scratch)


def read_docbin(path: Path) -> list[Record]:
    try:
        return list(map(from_doc, DocBin().from_disk(path).get_docs(Vocab())))
    except ValueError, KeyError, TypeError, IndexError, zlib.error:
        raise UserError(f"{path} is not a whole DocBin file. Convert it again.") from None
