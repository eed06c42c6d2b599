"""The README of a packaged pipeline."""

from typing import Any

from thinc.api import Config

from .evaluation import score_table

_TEMPLATE = """\
# zh_{name} {version}

{description}.

```python
import spacy

nlp = spacy.load("zh_{name}")
for ent in nlp("李明远在北京大学读书").ents:
    print(ent.text, ent.label_, ent.start_char, ent.end_char, ent._.confidence)
```

## Labels and scores

On the corpus's {split} split, by character offset. P, R and F1 count exact matches.

{scores}

## Data and terms

{source}. {license}

The weights are not under the MIT licence of spacy-bsabcn.{inherited}

## Training

{training}

## Limits

- It finds {labels} as its corpus defines them, and nothing else.
- Entities do not nest or overlap.
- The scores, and the calibration of `ent._.confidence`, hold for text like the corpus. Expect
  less from other text.
"""


def write_model_card(meta: dict[str, Any], config: Config, scores: dict[str, Any]) -> str:
    settings = config.interpolate()
    components = settings["components"]
    head = components["ner"]["model"]
    encoder = components["transformer"]["model"] if "transformer" in components else head["embed"]
    sections = {
        "Encoder": encoder,
        "Head": head,
        "Passages": settings["corpora"]["train"],
        "Optimizer": settings["training"]["optimizer"],
    }
    lines = [f"- {title}: {_plain_settings(section)}" for title, section in sections.items()]
    if run := meta.get("training"):
        lines.insert(0, f"- {_describe_run(run)}")
    if origin := meta.get("distillation"):
        lines[:0] = [
            f"- Distilled from a pipeline trained on {_describe_run(origin['teacher'])}",
            f"- Data: {origin['labelled_characters']:,} characters of the corpus, and "
            f"{origin['model_labelled_characters']:,} model-labelled by that teacher. Pairs of "
            f"characters were counted in {origin['counted_characters']:,}",
        ]
    bert = origin["encoder"] if origin else encoder.get("name")
    return _TEMPLATE.format(
        name=meta["name"],
        version=meta["version"],
        description=meta["description"],
        split=scores["split"],
        scores=score_table(scores),
        source=meta["sources"][0]["name"],
        license=meta["license"],
        inherited=f" They began as those of `{bert}`, whose terms apply too." if bert else "",
        training="\n".join(lines),
        labels=", ".join(meta["labels"]["ner"]),
    )


def _describe_run(run: dict[str, Any]) -> str:
    if not run:
        return "a schedule that was not recorded"
    return (
        f"{run['characters']:,} characters in {run['steps']:,} steps and "
        f"{run['seconds'] / 60:.0f} minutes on {run['hardware']}, with seed {run['seed']}"
    )


def _plain_settings(section: dict[str, Any]) -> str:
    return ", ".join(
        f"`{key} = {value}`"
        for key, value in section.items()
        if isinstance(value, int | float) and key not in ("seed", "steps")
    )
