"""Settings as people write them."""

import pytest

from wid_stream.errors import UserError
from wid_stream.settings import load_settings


def saved(tmp_path, text, encoding="utf-8"):
    (path := tmp_path / "settings.toml").write_text(text, encoding=encoding)
    return load_settings(path)


@pytest.mark.parametrize("value", ["1/200", "1 / 200  # one in 200 hours", '"1/200"', "0.5%", "\xa00.005"])
def test_a_rate_may_be_a_fraction_or_a_percentage(tmp_path, value):
    assert saved(tmp_path, f"false_alarms_per_hour = {value}\n").false_alarms_per_hour == 0.005


def test_so_it_may_in_the_environment(tmp_path, monkeypatch):
    monkeypatch.setenv("WID_STREAM_STRANGER_RATE", "1/100")
    assert saved(tmp_path, "").stranger_rate == 0.01


@pytest.mark.parametrize("value", ["1/0", "300/1"])
def test_a_wrong_rate_is_named(tmp_path, value):
    with pytest.raises(UserError, match="false_alarms_per_hour: "):
        saved(tmp_path, f"false_alarms_per_hour = {value}")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_keyword_may_be_in_capitals(tmp_path, encoding):
    assert saved(tmp_path, 'routing = true\rlog_format = "JSON"\r\n', encoding).log_format == "json"
