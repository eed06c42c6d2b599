"""Accuracy beside zh_core_web_sm, also on data that no pipeline here was trained on."""

import argparse
import json
from pathlib import Path

import spacy

from spacy_bsabcn.corpus.reading import read_corpus
from spacy_bsabcn.files import read_json, write_json

AS_MSRA = {"PERSON": "PER", "GPE": "LOC", "FAC": "LOC", "name": "PER", "company": "ORG"}
RESULTS = Path("benchmarks/results/comparison.json")
_CLUENER_SENTENCES = 2000


def spans(entities, labels):
    mapped = ((start, end, AS_MSRA.get(label, label)) for start, end, label in entities)
    return {span for span in mapped if span[2] in labels}


def score(nlp, records, labels):
    """Recall by label, and F1 over all."""
    gold, found = set(), set()
    docs = nlp.pipe(record.text for record in records)
    for number, (record, doc) in enumerate(zip(records, docs, strict=True)):
        entities = ((ent.start_char, ent.end_char, ent.label_) for ent in doc.ents)
        gold |= {(number, *span) for span in spans(record.entities, labels)}
        found |= {(number, *span) for span in spans(entities, labels)}
    by_label = {label: {span for span in gold if span[3] == label} for label in labels}
    recall = {label: 100 * len(wanted & found) / len(wanted) for label, wanted in by_label.items()}
    return recall, 200 * len(gold & found) / (len(gold) + len(found))


def measure(options):
    nlp = spacy.load(options.model, **({"enable": "ner"} if "_web_" in options.model else {}))
    labels, figures = ("LOC", "ORG", "PER"), {}
    if options.msra:
        _, figures["MSRA test F1"] = score(nlp, read_corpus(options.msra).records, labels)
    if options.uner:
        _, figures["Universal NER F1"] = score(nlp, read_corpus(options.uner).records, labels)
    if options.cluener:
        records = read_corpus(options.cluener).records[:_CLUENER_SENTENCES]
        recall, _ = score(nlp, records, ("ORG", "PER"))
        figures |= {"CLUENER name recall": recall["PER"], "CLUENER company recall": recall["ORG"]}
    return {name: round(figure, 2) for name, figure in figures.items()}


def draw(results, path):
    from matplotlib.figure import Figure

    figure = Figure((6.4, 3.4), layout="constrained")
    axes = figure.subplots()
    for name, row in results.items():
        point = row["characters/s"], row["MSRA test F1"]
        axes.scatter(*point, color="#777" if "_web_" in name else "#0b62b8")
        axes.annotate(name, point, (0, -14), textcoords="offset points", ha="center")
    speeds = [row["characters/s"] for row in results.values()]
    limits = min(1000, min(speeds) / 1.5), max(50_000, max(speeds) * 1.5)
    axes.set(xscale="log", xlim=limits, ylim=(60, 100), ylabel="F1 on MSRA test")
    axes.set_xlabel("Characters a second, on two cores")
    axes.set_xticks(
        [1000, 2000, 5000, 10_000, 20_000, 50_000], ["1k", "2k", "5k", "10k", "20k", "50k"]
    )
    axes.grid(color="#e4e4e4")
    axes.set_axisbelow(True)
    figure.savefig(path, dpi=110)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", help="the row to update")
    parser.add_argument("model")
    parser.add_argument("--msra", type=Path, help="the test split")
    parser.add_argument("--uner", type=Path, help="the Simplified dev file")
    parser.add_argument("--cluener", type=Path, help="the training file")
    parser.add_argument("--speed", type=int, help="on articles, from `make bench`")
    options = parser.parse_args()
    figures = measure(options) | ({"characters/s": options.speed} if options.speed else {})
    results = read_json(RESULTS) if RESULTS.exists() else {}
    results.setdefault(options.name, {}).update(figures)
    write_json(RESULTS, results)
    print(json.dumps(results[options.name]))
    if all("characters/s" in row and "MSRA test F1" in row for row in results.values()):
        draw(results, "docs/images/accuracy_and_speed.png")


if __name__ == "__main__":
    main()
