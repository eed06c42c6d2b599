"""Entities for a column of a Spark DataFrame. It needs the `spark` extra."""

from collections.abc import Iterator
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import pyarrow
from pyspark.sql import DataFrame
from pyspark.sql.functions import arrow_udf

from .text.batching import batch_by_size

if TYPE_CHECKING:
    from spacy.language import Language

_SPARK_TYPE = "array<struct<start:int,end:int,label:string,text:string,confidence:double>>"
_ARROW_TYPE = pyarrow.list_(
    pyarrow.struct(
        {"start": "int32", "end": "int32", "label": "str", "text": "str", "confidence": "double"}
    )
)


def with_entities(
    frame: DataFrame,
    column: str = "text",
    *,
    output: str = "ents",
    model: str = "zh_bsabcn",
    threshold: float | None = None,
) -> DataFrame:
    """Add `output`, a list of entities for each row. It is null for a null or over-long text.

    `model` is a pipeline that is installed on the executors, or a folder that each can read.
    """
    if output in frame.columns:
        raise ValueError(f"The DataFrame has a column '{output}'. Name another with `output`.")
    threads = int(frame.sparkSession.conf.get("spark.task.cpus", "1") or 1)

    def tag(batches: Iterator[pyarrow.Array]) -> Iterator[pyarrow.Array]:
        nlp = _load(model, threshold, threads)
        for batch in batches:
            yield pyarrow.array(_entities(nlp, batch.to_pylist()), _ARROW_TYPE)

    find = arrow_udf(tag, _SPARK_TYPE)  # type: ignore[call-overload]
    return frame.withColumn(output, find(frame[column].cast("string")))


@lru_cache(maxsize=2)
def _load(model: str, threshold: float | None, threads: int) -> Language:
    """Once in each worker, which takes only the cores that Spark gives a task."""
    import torch

    from .tagging.tagger import load_tagger

    torch.set_num_threads(threads)
    return load_tagger(model, threshold)


def _entities(nlp: Language, texts: list[Any]) -> list[Any]:
    from .tagging.tagger import BATCH_CHARACTERS, find_entities

    rows = [
        row for row, text in enumerate(texts) if text is not None and len(text) <= nlp.max_length
    ]
    found: dict[int, Any] = {}
    for batch in batch_by_size(rows, BATCH_CHARACTERS, lambda row: len(texts[row]) + 1):
        found.update(zip(batch, find_entities(nlp, [texts[row] for row in batch]), strict=True))
    return [found.get(row) for row in range(len(texts))]
