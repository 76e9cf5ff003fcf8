from pathlib import Path

import pytest


@pytest.mark.parametrize("encoding", ["utf-16", "gbk"])
def test_an_env_file_in_another_encoding_gets_one_line(command, encoding):
    Path(".env").write_text("# 设置\nHANDRAIL_MAX_ROUNDS=3\n", encoding)
    assert ".env is not UTF-8" in command.refusal("documents")
