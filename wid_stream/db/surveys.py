"""What each worker of a fleet last told the others about itself."""

import sqlalchemy as sql

from wid_stream.db.database import Database
from wid_stream.db.schema import surveys


def read_surveys(journal: Database, asking_worker: str, since: float) -> list[bytes]:
    """What the other workers have left since then, oldest first."""
    fresh = sql.select(surveys.c.content).where(surveys.c.worker != asking_worker, surveys.c.at > since)
    return [content for (content,) in journal.rows(fresh.order_by(surveys.c.at))]
