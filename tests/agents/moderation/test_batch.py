import csv
import json
import random
import subprocess
import sys
from collections import Counter

import openpyxl
import pytest

from handrail.agents.moderation.funnel import Funnel
from handrail.runtime.workspace import Workspace
from support.moderation import CLEAN, GREY, HIGH, says
from support.scripted_model import Reply
from support.services import wait_until

ROWS = [("a", HIGH), ("b", CLEAN), ("c", GREY)]
VERDICTS = [("a", "REJECT"), ("b", "PASS"), ("c", "REVIEW")]

pytestmark = pytest.mark.usefixtures("setting")


def jsonl(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def verdicts(results):
    return [(result["id"], result["status"]) for result in results]


@pytest.fixture
def comments(tmp_path):
    return jsonl(tmp_path / "comments.jsonl", [{"id": i, "text": text} for i, text in ROWS])


def test_each_row_gets_its_verdict_in_order_and_the_held_join_the_queue(command, comments):
    results = command.json("moderate", comments, "--no-model")

    assert verdicts(results) == VERDICTS
    assert (results[0]["risk_score"], results[0]["decided_by"]) == (87, "rules")
    assert [result["suggested_action"] for result in results] == ["remove", "publish", "review"]
    waiting = [t["content_id"] for t in command.json("moderation", "queue", "--user", "wangwu")]
    assert waiting[-2:] == [results[0]["content_id"], results[2]["content_id"]]
    assert command.text("moderate", comments, "--no-model").endswith(
        "3 rows: 1 PASS, 1 REJECT, 1 REVIEW.\n"
    )


@pytest.mark.parametrize(
    ("encoding", "separator"), [("utf-8-sig", ","), ("gbk", ";"), ("utf-16", "\t")]
)
def test_a_csv_as_a_spreadsheet_saves_it(command, tmp_path, encoding, separator):
    with (path := tmp_path / "export.csv").open("w", encoding=encoding, newline="") as file:
        csv.writer(file, delimiter=separator).writerows(
            [["九月评论"], [], ["编号", "评论内容"], *ROWS]
        )
    assert verdicts(command.json("moderate", path, "--no-model")) == VERDICTS


def test_a_workbook_and_plain_lines(command, tmp_path):
    book = openpyxl.Workbook()
    for row in [("ID", "Said"), *ROWS]:
        book.active.append(row)
    book.save(tmp_path / "export.xlsx")
    (tmp_path / "lines.txt").write_text(f"{HIGH}\r\n\r\n{CLEAN}", "utf-8-sig")

    assert "--column: 'ID', 'Said'" in command.refusal("moderate", "export.xlsx", "--no-model")
    assert verdicts(command.json("moderate", "export.xlsx", "--no-model", "--column", "said")) == (
        VERDICTS
    )
    assert verdicts(command.json("moderate", "lines.txt", "--no-model")) == [
        ("1", "REJECT"),
        ("2", "PASS"),
    ]


def test_the_scene_is_the_rows_or_else_the_options(command, tmp_path):
    rows = [{"text": "全网最低"}, {"text": "全网最低", "scene": "Comment"}]
    path = jsonl(tmp_path / "shop.jsonl", rows)
    results = command.json("moderate", path, "--no-model", "--scene", "product")
    assert [result["status"] for result in results] == ["REJECT", "PASS"]


def test_a_bad_row_is_reported_and_the_rest_go_on(command, tmp_path):
    lines = [
        b'{"id": 1, "text": "cut off',
        b'{"id": 2}',
        json.dumps({"id": 3, "text": "x" * 20_001}).encode(),
        b'{"id": 4, "text": "half an emoji \\ud83d"}',
        b'{"id": 5, "text": "\xff\xfe"}',
        b'{"id": 6, "text": "ok", "images": "/home/me/a.png"}',
        b'{"text": ' + b"[" * 100_000,
        b'{"text": "' + b"x" * 1_200_000 + b'"}',
        json.dumps({"id": 9, "text": f"\0{HIGH}"}).encode(),
    ]
    (tmp_path / "rough.jsonl").write_bytes(b"\n".join(lines))

    status, stdout, stderr = command.run("moderate", "rough.jsonl", "--no-model", "--json")

    *bad, good = map(json.loads, stdout.splitlines())
    assert (status, good["id"], good["status"]) == (0, 9, "REJECT")
    assert [result["error"][:6] for result in bad] == [f"Line {n}" for n in range(1, 9)]
    assert {result["status"] for result in bad} == {"REVIEW"}
    assert "Line 2: There is no text" in stderr and "not judged: 8" in stderr


def test_a_csv_row_with_a_stray_comma_stops_no_other(command, tmp_path):
    (tmp_path / "rough.csv").write_text("id,text\n1,well, well\n2,fine\n")
    bad, good = command.json("moderate", "rough.csv", "--no-model")
    assert "Line 2 has 3 cells" in bad["error"] and good["status"] == "PASS"


@pytest.mark.parametrize(
    ("name", "text", "options", "fault"),
    [
        ("a.txt", None, [], "Can't read a.txt"),
        ("a.txt", "\n", [], "holds no rows"),
        ("a.txt", "hi", ["--scene", "blog"], "no scene 'blog'"),
        ("a.txt", "hi", ["--tenant", "nortgate"], "no tenant 'nortgate'"),
        ("a.txt", "hi", ["--encoding", "klingon"], "not an encoding"),
        ("a.json", '[\n{"text": "hi"}\n]', [], "one whole JSON object a line"),
        ("a.csv", "content,comment\nx,y", [], "Choose the text's column"),
        ("a.jsonl", '{"content": "x", "comment": "y"}', [], "--column: 'content', 'comment'"),
        ("a.csv", 'text\nfine\n"open\nfine\n', [], "Line 3 opens a quote"),
    ],
)
def test_a_file_that_cannot_be_read_is_refused(command, tmp_path, name, text, options, fault):
    if text is not None:
        (tmp_path / name).write_text(text)
    assert fault in command.refusal("moderate", name, "--no-model", *options)


def test_no_model_imports_no_graph(terminal, comments):
    command = [sys.executable, "-X", "importtime", "-m", "handrail", "moderate", comments]
    done = subprocess.run(
        [*command, "--no-model"], env=terminal.env, capture_output=True, text=True
    )

    imported = {line.rpartition("| ")[2].strip() for line in done.stderr.splitlines()}
    assert done.returncode == 0 and "handrail.agents.moderation.funnel" in imported
    assert imported.isdisjoint({"langgraph", "langchain_core", "openai", "PIL", "sklearn"})


def test_after_a_kill_it_picks_up_and_judges_nothing_twice(terminal, command, model, tmp_path):
    rows = [{"id": n, "text": f"{CLEAN} {'!' * n}"} for n in range(8)]
    path = jsonl(tmp_path / "long.jsonl", [*rows, rows[7]])
    hangs = Reply(content=says("REVIEW"), delay=120)
    model.will(*[says("REJECT")] * 3, hangs)
    with terminal.start("moderate", path, HANDRAIL_MODERATION_CONCURRENCY="2") as process:
        # A slot is free only when its verdict is stored, so these are three done and two open.
        wait_until(lambda: len(model.requests) == 5, "two reviews to hang")
        process.kill()
    judged = [request["messages"][1]["content"] for request in model.requests[:3]]
    model.will(says("REVIEW"))

    results = command.json("moderate", path)

    assert [result["id"] for result in results] == [*range(8), 7]
    assert Counter(result["status"] for result in results) == {"REJECT": 3, "REVIEW": 6}
    asked_again = [request["messages"][1]["content"] for request in model.requests[5:]]
    assert len(asked_again) == 5 and set(asked_again).isdisjoint(judged)


def test_rows_that_the_provider_never_answered_are_tried_again(command, model, comments):
    model.will(Reply(status=401))
    status, stdout, _ = command.run("moderate", comments)
    assert status == 0 and "gave no verdict on 2" in stdout and "model_bad_key" in stdout

    model.will(says("REJECT"))
    assert {result["status"] for result in command.json("moderate", comments)} == {"REJECT"}
    assert len(command.json("moderation", "queue", "--user", "wangwu")) == 3 + 3


def test_new_rules_give_new_verdicts_but_a_persons_stands(command, comments, tmp_path):
    command.json("moderate", comments, "--no-model")
    ticket = command.json("moderation", "queue", "--user", "wangwu")[-2]["number"]
    command.text("moderation", "decide", ticket, "approve", "--user", "wangwu")
    (words := tmp_path / "home/moderation/words").mkdir(parents=True)
    (words / "mine.txt").write_text("soup")

    results = command.json("moderate", comments, "--no-model")

    assert [(result["status"], result["decided_by"]) for result in results] == [
        ("PASS", "moderator"),
        ("REJECT", "rules"),
        ("REVIEW", "rules"),
    ]


def test_once_trained_the_scorer_settles_what_went_to_the_agent(command, model, tmp_path):
    chance = random.Random(0)
    ham = "soup warm tasty driver kind bread fresh quick lovely portion rice salad"
    spam = "crypto jackpot bonus wallet tokens invest winner deposit payout lucky vip"
    vocabularies = {"ham": ham.split(), "spam": spam.split()}
    rows = [
        {"text": " ".join(chance.choices(words, k=7)), "label": label}
        for label, words in vocabularies.items()
        for _ in range(60)
    ]

    [report] = command.json("moderation", "train", jsonl(tmp_path / "labelled.jsonl", rows))
    new = [{"text": " ".join(words[:8])} for words in vocabularies.values()]
    results = command.json("moderate", jsonl(tmp_path / "new.jsonl", new))

    assert (report["adopted"], report["rows"], report["decisions"]) == (True, 121, 1)
    assert [(result["status"], result["decided_by"]) for result in results] == [
        ("PASS", "scorer"),
        ("REJECT", "scorer"),
    ]
    assert model.requests == []


def test_training_reads_labels_as_a_spreadsheet_writes_them_and_names_a_bad_one(command, tmp_path):
    (tmp_path / "labelled.csv").write_text("words;label\nfine;0.00\nbuy;1.0E+00\nhm;maybe\n")
    refusal = command.refusal("moderation", "train", "labelled.csv", "--column", "words")
    assert "Line 4 needs a label of 0 (clean) or 1, not 'maybe'" in refusal


def test_it_says_when_it_would_use_a_model_that_nobody_chose(site, setting, monkeypatch):
    assert site.funnel.unchosen_model is None
    monkeypatch.delenv("HANDRAIL_MODEL")
    monkeypatch.delenv("HANDRAIL_BASE_URL")
    with Workspace.open() as workspace:
        assert "uses the local one" in Funnel(workspace).unchosen_model
        assert Funnel(workspace, with_model=False).unchosen_model is None
        setting(model="local")
        assert Funnel(workspace).unchosen_model is None
