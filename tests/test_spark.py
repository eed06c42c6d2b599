import os
import sys

import pytest
from pyspark.sql import SparkSession
from support import SAMPLE, spans

from spacy_bsabcn.spark import with_entities


def test_spark_gives_the_entities_of_nlp_pipe(nlp, trained_path, monkeypatch):
    monkeypatch.setenv("PYSPARK_PYTHON", sys.executable)
    monkeypatch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
    settings = {"spark.ui.enabled": "false", "spark.driver.host": "127.0.0.1"}
    master = os.environ.get("BSABCN_TEST_SPARK", "local[1]")
    texts = [record.text for record in SAMPLE] + [""]
    rows = list(enumerate([*texts, None, "长" * 1_000_001]))
    with SparkSession.builder.master(master).config(map=settings).getOrCreate() as spark:
        frame = spark.createDataFrame(rows, "id int, body string").repartition(2)
        tagged = with_entities(frame, "body", model=str(trained_path))
        *found, null, long = (row.ents for row in sorted(tagged.select("id", "ents").collect()))
        with pytest.raises(ValueError, match="has a column 'ents'"):
            with_entities(tagged, "body")
    assert [[ent[:3] for ent in ents] for ents in found] == list(map(spans, nlp.pipe(texts)))
    assert (null, long) == (None, None)
