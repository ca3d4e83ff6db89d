"""Commits pairs of records on several threads and prints each one's id, until it is killed.

One more transaction is left open, with an insert and an update that flushes carry to disk.
"""

import itertools
import os
import sys
import threading

from engine_driver import bank

OPEN_ID = -1


def write(db, ids):
    with db.user() as user:
        for number in ids:
            for half in (0, 1):
                user.insert("accounts", {"id": 2 * number + half, "owner": f"{number:100}"})
            user.commit()
            os.write(sys.stdout.fileno(), b"%d\n" % number)


def main(folder, first_id):
    db = bank(folder, nuclei=3, LFIOP=80_000, LP=400)
    idler = db.user()
    idler.insert("accounts", {"id": OPEN_ID})
    idler.update("accounts", 1, {"balance": 0}, hold=True)
    ids = itertools.count(first_id)
    for _ in range(4):
        threading.Thread(target=write, args=(db, ids), daemon=True).start()
    sys.stdin.read()


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
