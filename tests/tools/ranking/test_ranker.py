import re
import subprocess
import sys
import threading

import numpy as np
import pytest

from handrail.tools.ranking import EmbeddingFailed, Entry, Ranker, entry_for
from support.embedders import TopicEmbedder

TOOLS = [
    entry_for("book_room", "Reserve lodging for a trip. 预订住宿"),
    entry_for("getWeatherForecast", "Tomorrow's conditions in a city. 查询天气"),
    entry_for("cancel_order", "Stop a purchase. 取消订单"),
]


def best(ranker, question):
    return ranker.rank(question)[0][0]


@pytest.mark.parametrize(
    ("question", "tool"),
    [
        ("I am cancelling my purchases", "cancel_order"),
        ("ＦＯＲＥＣＡＳＴ", "getWeatherForecast"),
        ("帮我把这个订单取消了吧", "cancel_order"),
        ("明天北京天气怎么样", "getWeatherForecast"),
        ("帮我cancel一下", "cancel_order"),
    ],
)
def test_words_alone_find_a_tool_in_either_language(question, tool):
    assert best(Ranker(TOOLS), question) == tool


@pytest.mark.parametrize("embedder", [None, TopicEmbedder()])
@pytest.mark.parametrize("question", ["", "  ", "???", "\ud83d", "x" * 10**6], ids=len)
def test_a_question_that_says_nothing_still_gets_every_key(question, embedder):
    keys = [key for key, _ in Ranker(TOOLS, embedder).rank(question)]
    assert sorted(keys) == sorted(entry.key for entry in TOOLS)


@pytest.mark.parametrize("embedder", [None, TopicEmbedder()])
def test_no_entries_and_empty_entries_are_ranked(embedder):
    assert Ranker([], embedder).rank("hotel") == Ranker([], embedder).matches("hotel") == []
    assert Ranker([Entry("blank", "")], embedder).rank("hotel") == [("blank", 0)]


def test_parameters_and_examples_lead_to_a_tool():
    seat = {"type": "array", "items": {"enum": ["aisle", "window"]}}
    flight = entry_for("fly", "Buy a ticket.", {"properties": {"seatKinds": seat}}, ["To Oslo!"])
    ranker = Ranker([*TOOLS, flight])
    assert [best(ranker, question) for question in ("aisle", "a seat", "Oslo")] == ["fly"] * 3


def test_what_a_tool_is_not_for_does_not_lead_to_it():
    entry = entry_for("query_order", "Use when: asked where it is.\nNot when: they want a refund.")
    assert Ranker([entry]).rank("refund") == [("query_order", 0)]


def test_meaning_finds_what_shares_no_word():
    assert best(Ranker(TOOLS), "do I need an umbrella") != "getWeatherForecast"
    assert best(Ranker(TOOLS, TopicEmbedder()), "do I need an umbrella") == "getWeatherForecast"


def test_examples_move_an_entry_in_meaning_too():
    entries = [Entry("plain", "Look it up."), Entry("taught", "Look it up.", ["will it rain"])]
    assert best(Ranker(entries, TopicEmbedder()), "umbrella") == "taught"


def test_an_entry_near_everything_does_not_crowd_out_one_without_examples():
    broad = Entry("broad", "Anything.", ["hotel", "rain", "parcel"])
    ranker = Ranker([broad, Entry("bare", "lodging weather order")], TopicEmbedder())
    assert best(ranker, "inn") == "bare"


def test_words_settle_what_meaning_cannot():
    entries = [entry_for("find_order", "Find it."), entry_for("cancel_order", "Cancel it.")]
    assert best(Ranker(entries, TopicEmbedder()), "cancel my parcel") == "cancel_order"


def test_only_entries_that_bear_on_the_question_match():
    ranker = Ranker(TOOLS, TopicEmbedder())
    assert [key for key, _ in ranker.matches("an inn")] == ["book_room"]
    assert ranker.matches("the moons of Saturn") == []


def test_a_clear_first_matches_from_further_off():
    class Angles(TopicEmbedder):
        """The question "near 0.45" has that cosine with page3, and none with any other."""

        def embed(self, texts):
            rows = np.zeros((len(texts), 14), np.float32)
            for row, text in zip(rows, texts, strict=True):
                if asked := re.fullmatch(r"near (.+)", text):
                    row[3], row[12] = (cosine := float(asked[1])), (1 - cosine**2) ** 0.5
                else:
                    row[int(text[4:]) if text.startswith("page") else 13] = 1
            return rows

    ranker = Ranker([Entry(str(at), f"page{at}") for at in range(12)], Angles())
    assert [key for key, _ in ranker.matches("near 0.45")] == ["3"]
    assert ranker.matches("near 0.3") == []


def test_measuring_gives_the_order_that_a_turn_gets():
    ranker, questions = Ranker(TOOLS, TopicEmbedder()), ["stop the rain", "a parcel for my trip"]
    for measured, question in zip(ranker.rank_all(questions), questions, strict=True):
        assert dict(measured) == pytest.approx(dict(ranker.rank(question)), abs=1e-4)


def test_after_a_restart_only_new_text_is_embedded(tmp_path):
    Ranker(TOOLS, TopicEmbedder(), tmp_path).rank("hotel")
    again = TopicEmbedder()
    Ranker([*TOOLS, Entry("new", "A new tool.")], again, tmp_path).rank("hotel")
    assert again.seen == ["A new tool.", "hotel"]


def test_another_model_does_not_get_the_old_vectors(tmp_path):
    Ranker(TOOLS, TopicEmbedder(), tmp_path).rank("hotel")
    wider = TopicEmbedder("wider", spare_columns=3)
    assert best(Ranker(TOOLS, wider, tmp_path), "parcel") == "cancel_order"
    with pytest.raises(EmbeddingFailed, match="changed size"):
        Ranker(TOOLS, TopicEmbedder(spare_columns=3), tmp_path).rank_all(["parcel"])


def test_a_damaged_or_pickled_cache_is_made_again(tmp_path):
    Ranker(TOOLS, TopicEmbedder(), tmp_path).rank("hotel")
    pickled, *others = tmp_path.iterdir()
    np.save(pickled, np.array([{}], dtype=object))
    for length, file in enumerate(others):
        file.write_bytes(file.read_bytes()[: length * 12])
    assert best(Ranker(TOOLS, TopicEmbedder(), tmp_path), "parcel") == "cancel_order"
    assert np.load(pickled).dtype == np.float32


def test_a_cache_that_cannot_be_written_is_logged(tmp_path, caplog):
    (tmp_path / "file").touch()
    assert best(Ranker(TOOLS, TopicEmbedder(), tmp_path / "file"), "parcel") == "cancel_order"
    assert "Can't keep embeddings" in caplog.text


def test_in_an_outage_words_decide_and_the_provider_is_left_alone(caplog):
    embedder = TopicEmbedder()
    embedder.down = True
    ranker = Ranker(TOOLS, embedder)
    assert best(ranker, "cancel it") == "cancel_order"
    assert "The provider is down." in caplog.text
    embedder.seen.clear()
    assert best(ranker, "forecast") == "getWeatherForecast"
    assert embedder.seen == []
    with pytest.raises(EmbeddingFailed):
        ranker.rank_all(["a measurement must not fall back"])


def test_words_alone_do_not_import_numpy():
    script = (
        "import sys; from handrail.tools.ranking import Entry, Ranker;"
        "Ranker([Entry('a', 'b')]).rank('b'); print('numpy' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "False"


def test_a_slow_embedder_is_not_waited_for_and_serves_a_later_call():
    ready = threading.Event()

    class Slow(TopicEmbedder):
        def embed(self, texts):
            ready.wait(60)
            return super().embed(texts)

    ranker = Ranker(TOOLS, Slow())
    assert ranker.matches("hotel", patience=0.01) == []
    assert [key for key, _ in ranker.matches("lodging", patience=0.01)] == ["book_room"]
    ready.set()
    assert [key for key, _ in ranker.matches("hotel", patience=60)] == ["book_room"]
