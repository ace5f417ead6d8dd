"""Two daemons with different stores on one broker."""

import asyncio

import pytest
from rig import Hall, site_at

from wid_stream.daemon import rivals
from wid_stream.daemon.rivals import RivalCheck
from wid_stream.daemon.service import Service
from wid_stream.errors import UserError

pytestmark = pytest.mark.system


def test_a_second_daemon_is_refused_or_else_says_that_it_is_not_alone(site, tmp_path, monkeypatch):
    monkeypatch.setattr(rivals, "ANSWER_WAIT", 30)

    async def start_unchecked(second):
        daemon = Service(second, "second")
        running = asyncio.create_task(daemon.run())
        async with asyncio.timeout(90):
            while not daemon.status.health.warnings:
                await asyncio.sleep(0.05)
        running.cancel()
        await asyncio.wait([running])
        return daemon.status.health.warnings

    with Hall(site.settings.data) as hall:
        second = site_at(tmp_path / "mistyped", broker=hall.url)
        with pytest.raises(UserError, match="another daemon"):
            asyncio.run(RivalCheck(second.settings).refuse_to_be_second())
        asyncio.run(RivalCheck(second.settings.model_copy(update={"prefix": "other"})).refuse_to_be_second())
        assert hall.statuses == ["online"]
        # As if the broker had been away at its start.
        monkeypatch.setattr(RivalCheck, "refuse_to_be_second", lambda _: asyncio.sleep(0))
        assert asyncio.run(start_unchecked(second)) == [rivals.RIVAL]
