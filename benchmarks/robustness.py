"""How an MSRA pipeline's accuracy holds on untidy text and on the fast path: `make accuracy`."""

import argparse
import json
import re
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import groupby
from pathlib import Path
from random import Random

import numpy as np
import spacy
from spacy.tokens import Doc
from spacy.training import Example

from spacy_bsabcn.corpus.docbin import to_doc
from spacy_bsabcn.corpus.reading import read_corpus
from spacy_bsabcn.corpus.records import Mention, Record
from spacy_bsabcn.pipeline.scoring import score_entities
from spacy_bsabcn.training.augment import join
from spacy_bsabcn.training.passages import read_records

INVISIBLE = "\u200b\u200c\u200d\ufeff\u00ad\u2060\x00"


def mentions(doc: Doc) -> list[Mention]:
    return [Mention(ent.start_char, ent.end_char, ent.label_) for ent in doc.ents]


def interleave(record: Record, before: Callable[[int], str]) -> Record:
    """Put `before(offset)` before each character."""
    parts = [before(at) + character for at, character in enumerate(record.text)]
    ends = np.cumsum([len(part) for part in parts]).tolist()
    moved = [
        Mention(ends[start] - 1, ends[end - 1], label) for start, end, label in record.entities
    ]
    return Record("".join(parts), moved)


def wrap(record: Record, width: int) -> Record:
    return interleave(record, lambda at: "\n" * (at > 0 and at % width == 0))


class Checks:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.nlp = spacy.load(options.model)
        self.dev = read_records(options.dev)

    @cached_property
    def clean(self) -> list[Doc]:
        return list(self.nlp.pipe(record.text for record in self.dev))

    def f1(self, gold: list[Record], docs: list[Doc] | None = None) -> str:
        docs = docs or list(self.nlp.pipe(record.text for record in gold))
        references = (to_doc(record, self.nlp.vocab) for record in gold)
        return f"{100 * score_entities(map(Example, docs, references, strict=True))['ents_f']:.2f}"

    def check_clean(self) -> Iterator[tuple[str, str]]:
        yield "F1, clean sentences", self.f1(self.dev, self.clean)
        confidence, right = np.array(
            [
                (ent._.confidence, mention in record.entities)
                for doc, record in zip(self.clean, self.dev, strict=True)
                for ent, mention in zip(doc.ents, mentions(doc), strict=True)
            ]
        ).T
        by_bin = np.bincount(np.minimum(confidence * 15, 14).astype(int), confidence - right)
        yield "Expected calibration error, 15 bins", f"{np.abs(by_bin).sum() / len(right):.4f}"

    def check_cases(self) -> Iterator[tuple[str, str]]:
        with Path("tests/cases/texts.jsonl").open(encoding="utf-8") as lines:
            cases = [json.loads(line) for line in lines]
        wrong = [
            case["kind"]
            for case in cases
            if mentions(self.nlp(case["text"]))
            != [(e["start"], e["end"], e["label"]) for e in case["ents"]]
        ]
        yield (
            "Awkward texts exactly right",
            f"{len(cases) - len(wrong)} of {len(cases)} {wrong or ''}",
        )

    def check_uner(self) -> Iterator[tuple[str, str]]:
        if self.options.uner:
            simplified = read_corpus(self.options.uner / "zh_gsdsimp-ud-dev.iob2").records
            traditional = read_corpus(self.options.uner / "zh_gsd-ud-dev.iob2").records
            docs = list(self.nlp.pipe(record.text for record in simplified))
            yield "F1, Universal NER", self.f1(simplified, docs)
            found = [
                Record(r.text, mentions(doc)) for r, doc in zip(traditional, docs, strict=True)
            ]
            yield "F1, Traditional against Simplified", self.f1(found)

    def check_joined(self) -> Iterator[tuple[str, str]]:
        yield "F1, joined into one text", self.f1([join(self.dev)])

    def check_wrapped(self) -> Iterator[tuple[str, str]]:
        for width in self.options.widths:
            yield f"F1, sentences wrapped at {width}", self.f1([wrap(r, width) for r in self.dev])
        width = min(self.options.widths)
        yield f"F1, joined and wrapped at {width}", self.f1([wrap(join(self.dev), width)])

    def check_lists(self) -> Iterator[tuple[str, str]]:
        """Six of dev's names of one label, with nothing but whitespace between them."""
        random = Random(0)
        names = sorted({(x, r.text[s:e]) for r in self.dev for s, e, x in r.entities if e - s > 1})
        lists = []
        for label, group in groupby(names, lambda name: name[0]):
            pool = [Record(name, [Mention(0, len(name), label)]) for _, name in group]
            lists += [random.sample(pool, 6) for _ in range(50)]
        for kind, gap in {"spaces": " ", "line breaks": "\n"}.items():
            yield f"F1, bare lists parted by {kind}", self.f1([join(items, gap) for items in lists])

    def check_invisible(self) -> Iterator[tuple[str, str]]:
        random = Random(0)
        noisy = [
            interleave(record, lambda _: random.choice(INVISIBLE) * (random.random() < 0.1))
            for record in self.dev
        ]
        yield "F1, an invisible character before one in ten", self.f1(noisy)

    def check_singly(self) -> Iterator[tuple[str, str]]:
        differing, largest = 0, 0.0
        for batched in self.clean:
            alone = self.nlp(batched.text)
            differing += mentions(alone) != mentions(batched)
            for one, other in zip(alone.ents, batched.ents, strict=False):
                largest = max(largest, abs(one._.confidence - other._.confidence))
        yield "Sentences whose entities differ, singly and in batches", str(differing)
        yield "Largest difference in confidence there", f"{largest:.6f}"

    def check_float32(self) -> Iterator[tuple[str, str]]:
        exact = spacy.load(self.options.model, config={"components.transformer.model.int8": False})
        yield "F1, clean, in float32", self.f1(self.dev, list(exact.pipe(r.text for r in self.dev)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("--dev", type=Path, default="corpus/msra/dev.spacy")
    parser.add_argument("--uner", type=Path, help="a folder with Universal NER's Chinese dev files")
    parser.add_argument("--widths", type=int, nargs="+", default=[20, 30, 40])
    parser.add_argument("--only", default="", help="a pattern for the checks to run")
    checks = Checks(parser.parse_args())
    for name, check in vars(Checks).items():
        if name.startswith("check_") and re.search(checks.options.only, name):
            for measure, value in check(checks):
                print(f"| {measure} | {value} |", flush=True)


if __name__ == "__main__":
    main()
