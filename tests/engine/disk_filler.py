"""Commits to a database on a small disk until that fails, frees some space, and looks at the rest.

First the database itself takes the space. Then another program takes all of it, in mid-run.
"""

import itertools
import json
import shutil
from contextlib import suppress
from pathlib import Path

from engine_driver import bank

import nucmon
from nucmon import _engine

SMALL = {"NPLOG": 0, "LP": 200}


def fill(file, leaving_bytes):
    with suppress(OSError):
        file.write_bytes(bytes(shutil.disk_usage(file.parent).free - leaving_bytes))


def live(disk, leaving_bytes):
    folder, other, acknowledged = disk / "db", disk / "other", []
    try:
        with bank(folder, **SMALL) as db, db.user() as user:
            db.define_file("pages", {"id": int, "text": bytes}, unique=["id"])
            for number in itertools.count():
                if number == 150:
                    fill(other, leaving_bytes)
                user.insert("pages", {"id": number, "text": bytes(4000)})
                user.commit()
                acknowledged.append(number)
    except nucmon.RunError as error:
        result = {"error": str(error), "free_bytes": shutil.disk_usage(disk).free}
    other.unlink()
    with bank(folder, **SMALL) as db, db.user() as user:
        found = [record["id"] for _, record in user.browse("pages", "id")]
    problems = json.loads(_engine.verify(str(folder)))["problems"]
    shutil.rmtree(folder)
    print(
        json.dumps({**result, "acknowledged": acknowledged, "found": found, "problems": problems})
    )


if __name__ == "__main__":
    live(Path.cwd(), 6 << 20)
    live(Path.cwd(), 0)
