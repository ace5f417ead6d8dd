"""The faults that the daemon waits out."""

from wid_stream.db.database import DATABASE_ERRORS
from wid_stream.errors import UserError

STORE_FAULTS = (*DATABASE_ERRORS, OSError, UserError)
