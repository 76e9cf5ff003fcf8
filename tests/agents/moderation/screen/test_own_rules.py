import pytest

from handrail.agents.moderation.screen import Triage, screen_in
from handrail.agents.moderation.screen.wordlists import read_words
from handrail.storage.errors import SetupError


def matched(screen, text, scene="comment"):
    return [hit.text for hit in screen.judge(text, scene).hits]


@pytest.mark.parametrize(
    "content",
    [
        "赌博\n私彩\nfree spins\n",
        "\ufeff赌博\r\n\r\n 私彩\u3000\r\nfree spins",
        "# gambling\n赌博，私彩、free spins;\n-----\n",
        "赌博|私彩|free spins",
        "赌博 私彩\nfree spins",
        "1. 赌博\n2、私彩\n- free spins",
        '敏感词\n"赌博"\n"私彩"\n"free spins"',
        "Our list\n\nid;Word;category\n1;赌博;违法\n;;\n2;私彩;违法\n3;free spins;spam",
        "赌博\t3\n私彩\t3\nfree spins\t1",
    ],
)
def test_a_list_reads_the_same_however_it_was_saved(tmp_path, content):
    path = tmp_path / "list.txt"
    path.write_bytes(content.encode())
    assert read_words(path) == ["赌博", "私彩", "free spins"]


def test_a_listed_word_rejects_and_names_its_list(screen_with):
    judgement = screen_with({"words/Gambling.TXT": "賭博"}).judge("来赌 博吧")
    assert judgement.outcome is Triage.REJECT
    assert judgement.hits == (("words.Gambling", "sensitive_word", 1, 4, "赌 博", 80),)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a first class pass", []),
        ("he'll be there", []),
        ("the pen is red", []),
        ("我打赌，博士会来", []),
        ("vitamin c", []),
        ("ASS!", ["ASS"]),
        ("你是ass吗", ["ass"]),
        ("an a s s here", ["a s s"]),
        ("h.e.l.l", ["h.e.l.l"]),
        ("p3n1s", ["p3n1s"]),
        ("hеll", ["hеll"]),
        ("FreeSpins", ["FreeSpins"]),
        ("赌，博", ["赌，博"]),
        ("来赌1博", ["赌1博"]),
        ("you 🖕", ["🖕"]),
        ("C++ jobs", ["C++"]),
        ("КАЗИНО", ["КАЗИНО"]),
    ],
)
def test_only_whole_words_count(screen_with, text, expected):
    screen = screen_with({"words/a.txt": "ass\nhell\npenis\n赌博\nfree spins\n🖕\nc++\nказино"})
    assert matched(screen, text) == expected


def test_a_listed_number_is_not_found_in_other_numbers(screen_with):
    screen = screen_with({"words/a.txt": "69\n4.20\n5550134999"})
    others = (
        "paid 695, rated 6.9, $4.69, sizes 6-9 or 6 9, 69.50, 1,069, 10:69, ６．９, 420 or 14.20"
    )
    assert matched(screen, others) == []
    assert matched(screen, "for 69. Or ６９, at 4.20") == ["69", "６９", "4.20"]
    assert matched(screen, "1-55-50-13-49-99") == ["55-50-13-49-99"]


def test_a_short_word_needs_the_symbol_at_its_edge(screen_with):
    screen = screen_with({"words/a.txt": "18+\n$hit\n100%\n+微信\nc#\n+15550134999"})
    assert matched(screen, "I am 18, a hit at 100 yuan, 用微信付, 218+ $hitch abc#") == []
    assert matched(screen, "１８＋ $HIT, 100%好 C#") == ["１８＋", "$HIT", "100%", "C#"]
    assert screen.judge("请+微信").outcome is Triage.REJECT
    assert matched(screen, "1 55 50 13 49 99") == ["1 55 50 13 49 99"]


def test_a_word_is_found_with_symbols_for_letters_and_with_letters_stretched(screen_with):
    screen = screen_with({"words/a.txt": "scam\nidiot\ncasino\nass\ngod\ntaxi\nfree spins\nказино"})
    for written in [
        *[
            "c@sino",
            "$cam",
            "5cam",
            "casin0",
            "id!ot",
            "1d10t",
            "a$$",
            "sc*m",
            "＄ｃａｍ",
            "s.c.4.m",
        ],
        *["idiiiiot", "casinooo", "aaassss", "$caaaam", "fr33 sp1ns", "freeee spins", "казинооо"],
    ]:
        assert matched(screen, f"好 (what a {written}!) 好") == [written]
    ordinary = "scampi, $campaign, a good one, Galaxy A55 at $455, no tax! classss, 5*cam a@s.cn"
    assert [hit for hit in matched(screen, ordinary) if hit != "a@s.cn"] == []


def test_an_allowed_phrase_beats_only_the_hits_inside_it(screen_with):
    screen = screen_with({"words/a.txt": "赌博", "allow/ours.txt": "反对赌博\nexample.com"})
    assert matched(screen, "反對賭博 https://www.example.com/help") == []
    assert matched(screen, "反对赌博？来赌博") == ["赌博"]
    assert matched(screen, "http://example.com.deals.cn") == ["example.com.deals.cn"]
    assert matched(screen, "ex-ample.com or exa.mple.com") == ["ex-ample.com", "exa.mple.com"]


def test_a_shipped_exception_does_not_excuse_the_users_word(screen_with):
    assert matched(screen_with({"words/a.txt": "微信"}), "参加微信活动") == ["微信"]


def test_a_rule_file_adds_reweights_and_switches_off(screen_with):
    rules = """
sets: {wechat_disguised: [绿泡泡]}
rules:
  - {id: contact.link, weight: 0}
  - {id: words.mild, weight: 40, scenes: {message: 0}}
  - {id: shop.code, category: promotion, reason: A voucher, weight: 50,
     words: [no, 0123], patterns: ['優惠碼 ?(?P<hit>[A-Z]{4})']}
"""
    screen = screen_with({"rules/ours.yml": rules, "words/mild.txt": "笨蛋"})
    assert matched(screen, "www.deals.cn", "product") == []
    assert screen.judge("笨蛋").outcome is Triage.GREY
    assert matched(screen, "笨蛋", "message") == []
    assert matched(screen, "no, 0123 优惠码 SAVE") == ["no", "0123", "SAVE"]
    assert screen.judge("加绿泡泡").outcome is Triage.REJECT


def test_a_list_in_a_subfolder_is_reloaded_and_hidden_files_change_nothing(tmp_path):
    def after_writing(name, content):
        path = tmp_path / "moderation/words" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content)
        return screen_in(tmp_path)

    first = after_writing("fruit/a.txt", "apple")
    edited = after_writing("fruit/a.txt", "cherry")
    assert matched(edited, "apple cherry") == ["cherry"] and edited.version != first.version

    for hidden in (".a.txt.swp", ".ipynb_checkpoints/a.txt", ".git/hooks/update.sample"):
        assert after_writing(hidden, "apple").version == edited.version
    assert matched(after_writing("b.txt", "plum"), "apple plum") == ["plum"]


def rule(fields):
    return f"rules: [{{id: a, category: b, reason: c, weight: 50, {fields}}}]"


@pytest.mark.parametrize(
    ("pattern", "text"),
    [
        ("口令：[０-９]+", "口令：123"),
        ("领（红包）？", "领（红包）？"),
        ("café [0-9]+", "Café 12"),
        ("казино[а-я]+", "казиноплюс"),
    ],
)
def test_a_pattern_is_folded_as_the_text_is(screen_with, pattern, text):
    screen = screen_with({"rules/a.yaml": rule(f"patterns: ['{pattern}']")})
    assert matched(screen, text) == [text]


def test_a_pattern_that_would_backtrack_for_ever_is_safe(screen_with):
    screen = screen_with({"rules/a.yaml": rule("patterns: ['(a+)+b']")})
    assert matched(screen, "a" * 10_000 + " aab") == ["aab"]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("words/a.txt", "赌博".encode("gbk"), "not UTF-8"),
        ("words/a.xlsx", b"PK", "save it as .txt or .csv"),
        ("words/a.csv", "赌博,违法\n私彩,违法", "'违法' repeats down a column"),
        ("rules/a.yaml", "rules: [", "not valid YAML"),
        ("rules/a.yaml", "[" * 2000, "nested too deeply"),
        ("rules/a.yaml", "- 赌博", "expected the keys"),
        ("rules/a.yaml", "rules: [{id: contact.lnk, weight: 0}]", "rule contact.lnk: category"),
        ("rules/a.yaml", rule("words: [x], scenes: {review: 1}"), "scenes.review"),
        ("rules/a.yaml", rule("word: [x]"), "word: Extra"),
        ("rules/a.yaml", rule("words: ['']"), "empty phrase"),
        ("rules/a.yaml", rule("words: ['{nope}']"), "no set named 'nope'"),
        ("rules/a.yaml", rule("words: ['{add}{add}{add}{add}{add}']"), "spellings"),
        ("rules/a.yaml", rule("patterns: ['(']"), "RE2 refuses"),
        ("rules/a.yaml", rule("patterns: ['x*']"), "matches an empty text"),
        ("scorer.json", '{"format": 1', "train again"),
    ],
    ids=lambda value: ascii(value)[:24],
)
def test_a_bad_file_is_refused_with_its_cause(screen_with, name, content, cause):
    with pytest.raises(SetupError, match=cause):
        screen_with({name: content})
