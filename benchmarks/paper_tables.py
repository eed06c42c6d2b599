"""The tables and chart of the paper's systems, in docs/results.md."""

import re
from pathlib import Path

from spacy_bsabcn.files import read_json, staged
from spacy_bsabcn.training.uncertainty import interval, read_counts

RESULTS = Path("benchmarks/results/paper.json")
PAGE, CHART = Path("docs/results.md"), Path("docs/images/paper.png")
# Tables III and IV. The paper has no figure for its head at our learning rates.
PAPER_F1 = {
    "msra": {
        "bsabcn": 94.97,
        "paper": 94.97,
        "paper_head": None,
        "b_bcn": 94.40,
        "b_sabn": 94.66,
        "bert_baseline": 94.12,
        "w_sabcn": 90.92,
        "baseline": 89.77,
    },
    "diabetes": {
        "bsabcn": 78.16,
        "paper": 78.16,
        "paper_head": None,
        "b_bcn": 77.31,
        "b_sabn": 77.72,
        "bert_baseline": 76.93,
        "w_sabcn": 73.84,
        "baseline": 71.87,
        "bilstm_crf": 72.04,
        "idcnn_crf": 71.56,
        "cnn_bilstm_crf": 76.3,
    },
}
WORD2VEC = ("w_sabcn", "baseline", "bilstm_crf", "idcnn_crf", "cnn_bilstm_crf")
EXTRA_SEEDS = (1, 2)
_TITLES = {"msra": "MSRA", "diabetes": "Diabetes"}
_GENERATED = re.compile(r"(?<=<!-- paper -->\n).*(?=<!-- /paper -->)", re.DOTALL)
_HEADER = """\
| Config | Paper's F1 | P | R | F1 | Lead over `bsabcn` | Characters trained | Characters/s |
| --- | --: | --: | --: | --: | --: | --: | --: |
"""


def seeded(config, seed):
    return f"{config}.seed{seed}" if seed else config


def write_page(results):
    """Only the cells that share the schedule of their corpus's `bsabcn` are shown."""
    shown = {
        corpus: {name: c for name, c in cells.items() if c["schedule"] == base["schedule"]}
        for corpus, cells in results.items()
        if (base := cells.get("bsabcn"))
    }
    if shown:
        _draw(shown)
        tables = "".join(_table(corpus, cells) for corpus, cells in shown.items())
        chart = f"![Our F1 beside the paper's]({CHART.relative_to(PAGE.parent).as_posix()})\n"
        with staged(PAGE) as scratch:
            scratch.write_text(_GENERATED.sub(tables + chart, PAGE.read_text("utf-8")), "utf-8")


def _table(corpus, cells):
    base, lines = cells["bsabcn"], []
    for name in [*PAPER_F1[corpus], *(seeded("bsabcn", seed) for seed in EXTRA_SEEDS)]:
        if cell := cells.get(name):
            low, high = (100 * x for x in interval(read_counts(cell), read_counts(base)))
            lead = f"{100 * (cell['ents_f'] - base['ents_f']):+.2f} ({low:+.2f} to {high:+.2f})"
            row = [
                f"`{name}`",
                f"{paper:.2f}" if (paper := PAPER_F1[corpus].get(name)) else "",
                *(f"{100 * cell[f'ents_{key}']:.2f}" for key in "prf"),
                "" if cell is base else lead,
                f"{cell['budget']['characters']:,}",
                f"{cell['speed']:,}",
            ]
            lines.append(f"| {' | '.join(row)} |\n")
    return f"### {_TITLES[corpus]}\n\n{_HEADER}{''.join(lines)}\n"


def _draw(shown):
    from matplotlib.figure import Figure

    figure = Figure((4.5 * len(shown), 4), layout="constrained")
    (panels,) = figure.subplots(1, len(shown), squeeze=False)
    for axes, (corpus, cells) in zip(panels, shown.items(), strict=True):
        # One that failed to learn would squeeze the rest together.
        learnt = [name for name, cell in cells.items() if cell["ents_f"] > 0.5]
        names = [name for name in reversed(PAPER_F1[corpus]) if name in learnt]
        axes.plot([100 * cells[name]["ents_f"] for name in names], names, "o", label="measured")
        axes.plot([PAPER_F1[corpus][name] for name in names], names, "k|", label="the paper")
        axes.set(title=_TITLES[corpus], xlabel="Test F1")
        axes.grid(axis="y", color="#e4e4e4")
    figure.legend(handles=panels[0].lines, loc="outside upper center", ncols=2)
    CHART.parent.mkdir(exist_ok=True)
    figure.savefig(CHART, dpi=110)


if __name__ == "__main__":
    write_page(read_json(RESULTS))
