"""Writes a small store of today's schema, from simulated ink: python tests/stores/make.py NAME.zip

Run it once for each new schema, and never again for one that was released.
"""

import sys
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory

sys.path.insert(0, str(Path(__file__).parents[1]))

from rig import BEN, NAMES, SEVEN, STRANGER, ZOE, Desk, enroll_pages, page_by, site_at

from wid_stream.admin import accounts
from wid_stream.db import erasure, schema
from wid_stream.exams import alerts, sittings
from wid_stream.exams.seat_plan import Seat, SeatPlan
from wid_stream.lab.simulated import SimulatedWriter
from wid_stream.writers import grouping

with TemporaryDirectory() as scratch:
    site = site_at(Path(scratch))
    store = site.store
    for seed, name in enumerate(NAMES[:2]):
        enroll_pages(site, name, [SimulatedWriter(seed).page(300)])
    enroll_pages(site, SEVEN, [SimulatedWriter(2).page(40)])
    enroll_pages(site, "merged", [SimulatedWriter(1).page(20)])
    site.writers.merge("merged", BEN)
    erasure.erase(store, SEVEN)
    grouping.set_writers(site, [grouping.Grouping(ZOE, ["choir"], "zoe")])
    grouping.set_pens(site, ["tablet"], "choir")
    sittings.create(site, "exam", SeatPlan([Seat(BEN, "exam-pen", "A1")]))
    sittings.open_(site, "exam")
    accounts.add(store, "pen", ["tablet"], lambda passwords: None)
    desk = Desk(site)
    desk.send("exam-pen", page_by(STRANGER, 90), end=True)
    alerts.review(site, desk.alerts[0]["id"], True, "another hand")
    sittings.close(site, "exam")
    sittings.hold(site, "exam", True)
    desk.wait(40)
    desk.send("tablet", page_by(ZOE)[:60])
    with store.registry.writing() as connection:  # these are rebuilt from the ink, and would only add size
        for table in (schema.analyses, schema.profiles, schema.fits):
            connection.execute(table.delete())
    store.close()
    with zipfile.ZipFile(sys.argv[1], "x", zipfile.ZIP_DEFLATED) as archive:
        for name in ("registry.db", "journal.db"):
            archive.write(Path(scratch, name), name)
