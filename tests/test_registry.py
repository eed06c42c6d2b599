import ast
import subprocess
import sys
from importlib.metadata import distribution

from spacy.util import registry
from support import ROOT

from spacy_bsabcn import registry as ours

# What each package may import, besides itself, `errors` and `files`.
BELOW = {
    "text": set(),
    "nn": {"text"},
    "corpus": {"text"},
    "encoder": {"nn", "text"},
    "pipeline": {"encoder", "nn", "text"},
    "tagging": {"pipeline", "text", "corpus"},
    "training": {"pipeline", "encoder", "nn", "text", "corpus"},
}


def test_every_registered_name_has_its_entry_point():
    points = distribution("spacy-bsabcn").entry_points
    declared = {
        point.name: point.load() for point in points if point.name.startswith("spacy_bsabcn.")
    }
    registered = {
        name: function
        for kind in registry.get_registry_names()
        for name, function in getattr(registry, kind).get_all().items()
        if name.startswith("spacy_bsabcn.")
    }
    assert declared == registered
    assert points["bsabcn_ner"].load() is ours.make_ner


def test_other_pipelines_pay_for_no_model_code():
    script = """
import sys, spacy
spacy.blank("en")
assert "spacy_bsabcn.registry" in sys.modules
assert not [name for name in sys.modules if name.startswith(("spacy_bsabcn.nn", "opencc"))]
assert not spacy.tokens.Span.has_extension("confidence")
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_imports_point_one_way():
    for package, allowed in BELOW.items():
        for path in (ROOT / "spacy_bsabcn" / package).glob("*.py"):
            imported = {
                node.module.partition(".")[0]
                for node in ast.walk(ast.parse(path.read_text("utf-8")))
                if isinstance(node, ast.ImportFrom) and node.level == 2 and node.module
            }
            assert imported <= allowed | {"errors", "files"}, path
