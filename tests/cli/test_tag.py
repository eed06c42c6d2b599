import csv
import errno
import json
import lzma
import os
import shutil
import subprocess
import sys

import pytest
from spacy.tokens import DocBin
from support import ENTITIES, SAMPLE, TEXT, bsabcn, command

from spacy_bsabcn.corpus.reading import read_corpus
from spacy_bsabcn.errors import UserError
from spacy_bsabcn.tagging import job, output


@pytest.fixture
def tag(trained_path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: bsabcn("tag", "--model", trained_path, *arguments)


@pytest.fixture
def results(tag, tmp_path):
    def results(name, content, *arguments):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        tag(name, "-o", "out.jsonl", "--overwrite", *arguments)
        return list(map(json.loads, (tmp_path / "out.jsonl").read_bytes().splitlines()))

    return results


def named(result):
    return [(result["text"][ent["start"] : ent["end"]], ent["label"]) for ent in result["ents"]]


def test_a_file_is_a_text_and_offsets_count_its_line_ends(results):
    (result,) = results("a.txt", f"\ufeff\r\n\r\n{TEXT}")
    assert (named(result), result["ents"][0]["start"], result["file"]) == (ENTITIES, 4, "a.txt")


@pytest.mark.parametrize(
    ("name", "content", "arguments", "line"),
    [
        ("a.txt", f"\r\n{TEXT}\r\n", ["--lines"], 2),
        ("a.txt", TEXT.encode("gbk"), ["--encoding", "gbk"], 1),
        ("a.txt", TEXT.encode("utf-16"), ["--encoding", "utf-16"], 1),
        ("a.txt.xz", lzma.compress(TEXT.encode()), ["--lines"], 1),
        ("a.jsonl", f'\n{{"正文": "{TEXT}"}}', ["--text-field", "正文"], 2),
        ("a.csv", f"\ufeffid,text\n,\n1,{TEXT}\n", [], 3),
        ("a.CSV", f"三月的新闻\n\nid; Text \r\n1;{TEXT}\r\n", [], 4),
        ("a.txt", f"id\tbody\n1\t{TEXT}", ["--text-field", "body"], 2),
    ],
)
def test_inputs_as_people_save_them(results, name, content, arguments, line):
    (result,) = results(name, content, *arguments)
    assert (named(result), result["line"]) == (ENTITIES, line)


def test_other_fields_are_carried_through(results):
    fields = {"id": 2**70, "text": TEXT, "meta": {"a": [None]}, "line": "theirs"}
    (result,) = results("a.jsonl", json.dumps(fields))
    assert (result["id"], result["meta"], result["input_line"]) == (2**70, {"a": [None]}, "theirs")


def test_a_dictionary_comes_first_and_a_threshold_filters(results, tmp_path):
    (tmp_path / "terms.tsv").write_text("term\tlabel\r\n复旦\tSCHOOL\r\n\r\n", "utf-8-sig")
    (result,) = results("a.txt", TEXT, "--dictionary", "terms.tsv", "--threshold", 1)
    assert (named(result), result["ents"][0]["confidence"]) == ([("复旦", "SCHOOL")], None)


def test_bad_records_stop_the_run_or_are_listed(results, tmp_path):
    content = f'{{"text": "{TEXT}"}}\n{{"text": null}}\n{{"te\n'.encode() + b'\xff\n{"text": ""}'
    with pytest.raises(UserError, match=r"a\.jsonl, line 2: "):
        results("a.jsonl", content)
    assert not (tmp_path / "out.jsonl").exists()
    assert [result["line"] for result in results("a.jsonl", content, "--skip-bad")] == [1, 5]
    listed = (tmp_path / "out.jsonl.bad.jsonl").read_bytes().splitlines()
    assert [json.loads(line)["line"] for line in listed] == [2, 3, 4]


@pytest.mark.parametrize(
    ("name", "form"),
    [
        ("a.jsonl", "jsonl"),
        ("b.jsonl", "doccano"),
        ("c.json", "label-studio"),
        ("d.spacy", "docbin"),
    ],
)
def test_what_is_written_is_read_back(tag, nlp, name, form, tmp_path):
    texts = [f"😀{TEXT}好", "好\r\n\u2028好", TEXT]
    tag(*(part for text in texts for part in ("--text", text)), "-o", name, "--format", form)
    found = [[(e.start_char, e.end_char, e.label_) for e in nlp(text).ents] for text in texts]
    records = read_corpus(tmp_path / name).records
    assert [(r.text, r.entities) for r in records] == list(zip(texts, found, strict=True))
    if form == "docbin":
        docs = list(DocBin().from_disk(name).get_docs(nlp.vocab))
        assert docs[2].ents[0]._.confidence > 0.5


def test_text_stays_text(tag, tmp_path):
    (tmp_path / "terms.txt").write_text("=1+1\t<b>\n")
    record = {"text": f"=1+1 <script>\x1b[2J\x9b[red]{TEXT}", "note": "@SUM(A1)"}
    (tmp_path / "a.jsonl").write_text(json.dumps(record))
    for name, form in [("a.csv", "csv"), ("a.html", "html"), ("a.log", "text"), ("b.log", "jsonl")]:
        tag("a.jsonl", "--dictionary", "terms.txt", "-o", name, "--format", form)
    assert (tmp_path / "a.csv").read_bytes().startswith(b"\xef\xbb\xbffile,line,")
    row = next(csv.DictReader((tmp_path / "a.csv").read_text("utf-8-sig").splitlines()))
    assert (row["entity"], row["note"]) == ("'=1+1", "'@SUM(A1)")
    page = (tmp_path / "a.html").read_text("utf-8")
    assert "<script>" not in page and "<b>" not in page and "林秋实" in page
    for name in ("a.log", "b.log"):
        shown = (tmp_path / name).read_text("utf-8")
        assert "\x1b[2J" not in shown and "\x9b" not in shown and "[red]" in shown


@pytest.fixture
def stopped(tag, tmp_path, monkeypatch):
    """Start a job whose disk fills in its fourth batch, and return its arguments."""
    monkeypatch.setattr(job, "BATCH_CHARACTERS", 200)
    monkeypatch.setattr(output, "_SAVE_SECONDS", 0)
    lines = [json.dumps({"id": n, "text": r.text if n % 9 else None}) for n, r in enumerate(SAMPLE)]
    (tmp_path / "in.jsonl").write_text("\n".join(lines))

    def stopped(name):
        write_json, calls = output.write_json, iter(range(3))

        def fill_up(*arguments):
            if next(calls, None) is None:
                raise OSError(errno.ENOSPC, "No space left on device")
            write_json(*arguments)

        with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
            patch.setattr(output, "write_json", fill_up)
            tag("in.jsonl", "--skip-bad", "-o", name)
        assert not (tmp_path / name).exists()
        return ["in.jsonl", "--skip-bad", "-o", name]

    return stopped


@pytest.mark.parametrize("suffix", [".jsonl", ".json", ".csv", ".html"])
def test_a_resumed_run_loses_and_repeats_nothing(tag, stopped, suffix, tmp_path):
    arguments = stopped(f"resumed{suffix}")
    with pytest.raises(UserError, match="--resume"):
        tag(*arguments)
    tag(*arguments, "--resume")
    tag("in.jsonl", "--skip-bad", "-o", f"whole{suffix}")
    for ending in (suffix, f"{suffix}.bad.jsonl"):
        resumed, whole = (tmp_path / f"{name}{ending}" for name in ("resumed", "whole"))
        assert resumed.read_bytes() == whole.read_bytes()
    assert not list(tmp_path.glob(".*"))


def test_a_run_is_not_resumed_with_another_input_or_model(tag, stopped, trained_path, tmp_path):
    arguments = stopped("out.jsonl")
    other = shutil.copytree(trained_path, tmp_path / "other")
    (other / "ner/cfg").write_text((other / "ner/cfg").read_text().replace("PER", "NAME"))
    with pytest.raises(UserError, match="The model changed"):
        tag(*arguments, "--resume", "--model", other)
    with (tmp_path / "in.jsonl").open("a") as file:
        file.write('\n{"text": "more"}')
    with pytest.raises(UserError, match="The input changed"):
        tag(*arguments, "--resume")


def test_pipes_are_utf8_under_cp936_and_may_close(trained_path, tmp_path):
    (tmp_path / "many.txt").write_text(f"{TEXT}😀\n" * 3000, "utf-8")
    environment = {**os.environ, "PYTHONIOENCODING": "cp936", "PYTHONUTF8": "0", "LC_ALL": "C"}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "env": environment}
    arguments = command("tag", "--lines", "--model", trained_path)
    with (
        (tmp_path / "many.txt").open("rb") as texts,
        subprocess.Popen(arguments, stdin=texts, **pipes) as run,
    ):
        assert json.loads(run.stdout.readline().decode())["text"] == f"{TEXT}😀"
        run.stdout.close()
        assert run.stderr.read() == b""


def test_help_imports_nothing_heavy():
    script = (
        "import sys, spacy_bsabcn.cli.app; print({'spacy', 'torch', 'numpy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
