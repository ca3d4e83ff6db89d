"""The archive of a site: 30 nights of five databases, in one of which the hold queue fills."""

import random
from datetime import datetime, timedelta

import duckdb
import pytest
from made_up_reports import Session

from nucmon.history.adding import add_reports
from nucmon.history.gathering import Gatherer, Identity
from nucmon.history.schema import TABLES

FIRST_NIGHT = datetime(2024, 5, 1, 22)


def pools_of(dbid, night, noise):
    weekday = (FIRST_NIGHT + timedelta(night)).weekday()
    holds = {
        10: (9000, 40 + noise.gauss(0, 3)),
        11: (9000, (88 if weekday == 4 else 45) + noise.gauss(0, 2)),
        12: (9000, 66 + night),
        13: (4000, 60 + 1.5 * night) if night < 20 else (12000, 30),
        14: (9000, 20),
    }
    return {"NH": holds[dbid], "NU": (500, 30 + noise.gauss(0, 2)), "LBP": (64 << 20, 100)}


@pytest.fixture(scope="session")
def archive(tmp_path_factory):
    folder, noise = tmp_path_factory.mktemp("archive"), random.Random(1)
    for dbid in range(10, 15):
        (folder / str(dbid)).mkdir()
        for night in range(30):
            odd = (dbid, night) == (14, 25)
            session = Session(
                FIRST_NIGHT + timedelta(night),
                etr=1000 * noise.gauss(1, 0.03),
                buffer_efficiency=5 if odd else 60,
                pools=pools_of(dbid, night, noise) | ({"LBP": (8 << 20, 100)} if odd else {}),
            )
            (folder / str(dbid) / f"night{night:02}.txt").write_text(session.listing())
    return folder


@pytest.fixture(scope="session")
def site(archive, tmp_path_factory):
    """The archive as a history. Tests must not change it."""
    path = tmp_path_factory.mktemp("site") / "site.duckdb"
    for dbid in range(10, 15):
        read = Gatherer(Identity(dbid)).read
        add_reports(path, (read(file).reports[0] for file in (archive / str(dbid)).iterdir()))
    return path


@pytest.fixture
def contents():
    """Reads every row of a history, as any DuckDB can."""

    def read(path):
        with duckdb.connect(str(path), read_only=True) as file:
            return {t: file.execute(f"FROM {t} ORDER BY ALL").fetchall() for t in TABLES.values()}

    return read
