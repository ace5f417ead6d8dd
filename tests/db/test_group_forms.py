"""Groups that an earlier store holds in two Unicode forms."""

import sqlite3
import zipfile
from contextlib import closing

from rig import BEN, ROOT, ZOE, site_at

from wid_stream.db import groups, schema

COMPOSED, DECOMPOSED = "6\xe8me", "6e\u0300me"


def test_they_become_one_group(tmp_path):
    zipfile.ZipFile(ROOT / "tests/stores/0002.zip").extractall(tmp_path)
    [registry] = tmp_path.glob("registry*")
    with closing(sqlite3.connect(registry)) as old, old:
        old.execute("UPDATE memberships SET group_name = ?", [COMPOSED])
        old.execute("INSERT INTO memberships SELECT id, ? FROM writers", [DECOMPOSED])
        old.execute("INSERT INTO pens (pen, group_name) VALUES ('sixth', ?)", [DECOMPOSED])
    store = site_at(tmp_path).store
    assert groups.members(store) == {COMPOSED: [BEN, ZOE]}
    assert {row.pen: row.group_name for row in store.registry.rows(schema.pens.select())}["sixth"] == COMPOSED
