"""Describes a running engine in the replies of versions 7.0 and 7.1 of the REST specification."""

import time
from collections import Counter
from datetime import UTC, datetime

from nucmon.adabas.linux.tables import FLUSH_CAUSES

SSL_PASSWORD = "k3y-Phrase!"
ENGINE_PARAMETERS = ("LBP", "NT", "NU", "NISNHQ", "TT", "TNAA", "TNAE", "TNAX")
LIMITS = {"TT": (20, 2_592_000), "TNAE": (20, 2_592_000), "NISNHQ": (0, 65535), "BFIO": (0, 500)}
DYNAMIC = ("NISNHQ", "TT", "TNAA", "TNAE", "TNAX", "WRITE_LIMIT", "BFIO", "LOGGING")

_CODES = "A1 BT CL E1 ET HI L1 L2 L3 L4 L5 L6 L9 N1 N2 OP RC RI S1 S2 S4".split()  # noqa: SIM905
_STATUS = {
    "idle": "Free",
    "read": "Simple , waiting for DATA / 90417",
    "log": "Update , waiting for WORK / 12",
}
_FIRST_PROCESS = 4000
_MOST = 10_000


def stamp(unix_time):
    return datetime.fromtimestamp(unix_time, UTC).isoformat().replace("+00:00", "Z")


class EngineReplies:
    """Each public method is named after its request. The engine must have one nucleus."""

    def __init__(self, source, version):
        self.source = source
        self.version = version
        self.started = time.time() - 3600
        self.own = {"WRITE_LIMIT": 0, "BFIO": 50, "LOGGING": "", "PLOG": "YES", "LABX": 20 << 20}
        self._bases = {}  # by group of counters, their values when they were last reset

    def restart(self):
        self.started = time.time()
        self.reset("monitor", "commandstats", "bpstats", "actstats", "threadtable", "bfstats")

    def reset(self, *groups):
        for group in groups:
            self._bases[group] = None
            getattr(self, group)()

    def monitor(self):
        view = self.source.view()
        [system], ios = view.rows("system"), Counter()
        for disk in view.rows("disks"):
            ios[disk["container"]] += disk["reads"] + disk["writes"]
        counts = {
            f"A{name[0].lower()}ioCnt": ios[name] for name in ("ASSO", "DATA", "WORK", "PLOG")
        }
        counts |= {"AcmdCnt": system["commands"], "AbflCnt": system["flushes"], "AthbCnt": 0}
        return {"Statistics": {**self._counted("monitor", counts), "Atiming": {"Active": False}}}

    def commandstats(self):
        counts = Counter(dict.fromkeys(_CODES, 0))
        for row in self.source.view().rows("commands"):
            counts[row["command"]] += row["commands"]
        counted = self._counted("commandstats", counts).items()
        entries = [{"CommandName": code, "CommandCount": count} for code, count in counted]
        return {"CommandStats": {"Commands": entries}}

    def bpstats(self):
        [system] = self.source.view().rows("system")
        counts = {
            "IOLogicalReads": system["logical_reads"],
            "IOPhysicalsReads": system["physical_reads"],
            "IOPhysicalWrites": system["blocks_flushed"],
            "FlushesTotal": system["flushes"],
        }
        now = {"Modified": system["changed_bytes"], "WriteLimit": system["changed_limit_bytes"]}
        return {"Statistics": {**self._counted("bpstats", counts), **now}}

    def actstats(self):
        view = self.source.view()
        [system], disks = view.rows("system"), {d["container"]: d for d in view.rows("disks")}
        counts = {
            "BufferPoolIO": sum(disks[c][w] for c in ("ASSO", "DATA") for w in ("reads", "writes")),
            "WorkReads": disks["WORK"]["reads"],
            "WorkWrites": disks["WORK"]["writes"],
            "PlogWrites": disks.get("PLOG", {}).get("writes", 0),
            **dict.fromkeys(("ThbWaitIsn", "ThbEtSync", "WpSpaceWaitTotal"), 0),
        }
        hit_pct = 100 - 100 * system["physical_reads"] / max(system["logical_reads"], 1)
        return {"Statistics": {**self._counted("actstats", counts), "BPHitRate": hit_pct}}

    def bfstats(self):
        flushes = self.source.view().rows("system")[0]["flushes"]
        counts = {**dict.fromkeys(FLUSH_CAUSES, 0), "write limit": flushes}
        return {"Statistics": {"FlushCounter": list(self._counted("bfstats", counts).values())}}

    def hwm(self):
        pools = {row["name"]: row for row in self.source.view().rows("pools")}
        marks = {"NucleusStartTime": stamp(self.started), "LABXSize": self.own["LABX"] >> 20}
        for pool, size, mark in (
            ("NU", "UserQueue", "UserQueue"),
            ("NT", "Thread", "Threads"),
            ("NC", None, "CommandQueue"),
            ("NH", None, "HoldQueue"),
            ("LBP", "Bufferpool", "Bufferpool"),
        ):
            row = pools[pool]
            when = stamp(self.started) if row["high"] or self.version == "7.0" else None
            marks[f"{mark}HighWaterMark"] = {
                "inuse": row["used"],
                "high": row["high"],
                "time": when,
            }
            marks[f"{size or mark}Size"] = row["size"] if size else 0
        return {"HighWater": marks}

    def threadtable(self):
        rows = sorted(self._inspect("threads"), key=lambda row: row["thread"])
        # The engine favours its first threads, but Linux spreads commands evenly.
        each, rest = divmod(sum(row["commands"] for row in rows), len(rows))
        spread = {row["thread"]: each + (row["thread"] <= rest) for row in rows}
        counts = self._counted("threadtable", spread)
        files = self._files()
        return {
            "Threads": [
                {
                    "Thread": row["thread"],
                    "CommandCount": counts[row["thread"]],
                    "CommandCode": "" if row["state"] == "idle" else row["command"],
                    "File": 0 if row["state"] == "idle" else files.get(row["file"], 0),
                    "Status": _STATUS.get(row["state"], "Simple , active"),
                }
                for row in rows
            ]
        }

    def commandqueue(self):
        files = self._files()
        commands = [
            {
                "CommId": place,
                "CommandCode": user["command"],
                "File": files.get(user["file"], 0),
                "Isn": user.get("isn") or 0,
                "User": self._caller(user),
                **({"Flags": "", "EtFlags": ""} if self.version == "7.0" else {"Status": ""}),
            }
            for place, user in enumerate(self._inspect("users"), 1)
            if user["state"] != "idle"
        ]
        return {
            "CommandQueue": {"Commands": commands or None},
            "NumberCQEntriesInUse": len(commands),
        }

    def holdqueue(self):
        files = self._files()
        return {
            "HoldQueue": [
                {
                    "HqCommid": hold["user"],
                    "File": files[hold["file"]],
                    "Isn": hold["isn"],
                    "Locks": "X",
                    "Flags": "",
                    "Hid": [self._caller(hold)],
                }
                for hold in self._inspect("holds")
            ]
        }

    def userqueue(self):
        return {"UserQueue": {"UserQueueEntry": [*map(self._entry, self._inspect("users"))]}}

    def user(self, number):
        [user] = [row for row in self._inspect("users") if row["user"] == number] or [None]
        if user is None:
            return None
        counts = {
            "ISN_Hold": user["held"],
            "StartTransaction": stamp(time.time() - (user.get("transaction_ms") or 0) / 1000),
            "LastActivity": stamp(time.time() - (user.get("idle_ms") or 0) / 1000),
            "TTLimit": self.values()["TT"],
        }
        if self.version == "7.0":
            return {**counts, "UserQueueDetail": {"DetailEntry": [self._entry(user)]}}
        return {"UserQueueDetails": {**counts, "DetailEntry": self._entry(user)}, "files": []}

    def container(self):
        files = [
            {
                "Type": kind,
                "ContainerNumber": 1,
                "Path": f"/data/db012/{kind}1.012",
                **{"Size": 400, "SizeUnit": "MB", "BlockSize": 4, "BlockUnit": "KB"},
                **{"FirstExtentRabn": 1, "LastExtentRabn": 102_400},
            }
            for kind in ("ASSO", "DATA", "WORK")
        ]
        free = [
            {"Type": kind, "FirstRABN": 25_601, "LastRABN": 102_400} for kind in ("ASSO", "DATA")
        ]
        return {"Container": {"ContainerList": files, "FreeSpaceTable": free}}

    def plog(self):
        return {"PLOG": {"UsedSpace": 57, "TotalSpace": 65280, "LogNr": 73}}

    def values(self):
        settings = self.source.settings()
        return {**{name: settings[name] for name in ENGINE_PARAMETERS}, **self.own}

    def parameter(self):
        secret = "SSL_PASSWORD" if self.version == "7.0" else "SSLPASSWORD"
        return {"Parameter": {**self.values(), secret: SSL_PASSWORD}}

    def parameterinfo(self):
        entries = []
        for name, value in self.parameter()["Parameter"].items():
            lowest, highest = LIMITS.get(name, (0, 0))
            entries.append(
                {
                    "Acronym": "BFIO_PARALLEL_LIMIT" if name == "BFIO" else name,
                    "IsDynamic": name in DYNAMIC,
                    **dict.fromkeys(("InifileValue", "OnlineValue"), str(value)),
                    "IsOnlineValueAvailable": True,
                    **{"MinValue": lowest, "IsMinValueAvailable": name in LIMITS},
                    **{"MaxValue": highest, "IsMaxValueAvailable": name in LIMITS},
                }
            )
        return {"ParameterInfo": {"Parameter": entries}}

    def _counted(self, group, counts):
        if self._bases.setdefault(group, {}) is None:
            self._bases[group] = dict(counts)
        return {name: count - self._bases[group].get(name, 0) for name, count in counts.items()}

    def _inspect(self, table):
        return self.source.view().inspect(table, _MOST)

    def _files(self):
        return {name: number for number, name in enumerate(self.source.view().file_names(), 11)}

    def _entry(self, user):
        return {"UqId": user["user"], "Flags": "", "EtFlags": "", "Uid": self._caller(user)}

    def _caller(self, row):
        return {
            "Id": _FIRST_PROCESS + row["user"],
            "Node": "appsrv01",
            "Terminal": row.get("name") or f"user{row['user']}",
            "Timestamp": stamp(self.started),
        }
