"""Reads the ADARUN parameters in an SMF record, whose places differ from version to version."""

import struct
from collections.abc import Mapping
from functools import lru_cache

from nucmon.adabas.adarun import ADARUN
from nucmon.settings.parameter import Value
from nucmon_plugins.smf_importer.layout import text_of

VERSION_3_1 = 0x0301

_ADABAS_83, _ADABAS_84, _REORDERED, _ADABAS_86 = range(4)
# Each record version has one of four layouts. Those with zIIP add a byte at the end, and 2.2
# differs from 2.1 in its pools.
_LAYOUTS = {
    0x0103: _ADABAS_83,
    0x0104: _ADABAS_84,
    0x0105: _ADABAS_83,
    0x0106: _ADABAS_84,
    0x0201: _REORDERED,
    0x0202: _REORDERED,
    VERSION_3_1: _ADABAS_86,
}
_LENGTHS = ((1141, 1142), (1191, 1192), (1191, 1192), (1196,))  # of the section, in each layout
# Each parameter's format, and its offset in each layout.
_FIELDS: Mapping[str, tuple[str, int, int, int, int]] = {
    "LBP": ("I", 408, 471, 471, 471),
    "LFIOP": ("Q", 424, 487, 487, 491),
    "FMXIO": ("I", 148, 194, 194, 194),
    "ASYTVS": ("1s", 22, 32, 32, 32),
    "NT": ("I", 554, 630, 630, 634),
    "NC": ("I", 521, 597, 597, 601),
    "NU": ("I", 558, 634, 634, 638),
    "NH": ("I", 529, 605, 605, 609),
    "NISNHQ": ("I", 533, 609, 609, 613),
    "LFP": ("I", 432, 495, 495, 499),
    "LWP": ("I", 489, 564, 564, 568),
    "LS": ("I", 477, 548, 548, 552),
    "LI": ("I", 436, 499, 499, 503),
    "LQ": ("I", 469, 536, 536, 540),
    "LU": ("I", 481, 556, 556, 560),
    "LP": ("I", 465, 532, 532, 536),
    "LWKP2": ("I", 485, 560, 560, 564),
    "NAB": ("I", 517, 593, 593, 597),
    "TT": ("I", 857, 959, 959, 963),
    "TNAA": ("I", 845, 947, 947, 951),
    "TNAE": ("I", 849, 951, 951, 955),
    "TNAX": ("I", 853, 955, 955, 959),
    "CT": ("I", 104, 144, 144, 144),
    "TFLUSH": ("I", 803, 905, 905, 909),
    "NPLOG": ("I", 538, 614, 614, 618),
    "PLOGSIZE": ("I", 573, 649, 649, 653),
    "DUALPLS": ("I", 142, 188, 188, 188),
    "NPLOGBUFFERS": ("I", 542, 618, 618, 622),
    "NWORK1BUFFERS": ("I", 562, 638, 638, 642),
    "DEVICE": ("4s", 113, 159, 159, 159),
    "READONLY": ("1s", 589, 665, 665, 669),
    "LARGEPAGE": ("1s", 407, 470, 470, 470),
    "CLUSTER": ("8s", 1034, 1149, 1150, 1154),
    "CLUCACHESIZE": ("Q", 989, 1103, 1104, 1108),
    "CLULOCKSIZE": ("I", 1026, 1140, 1141, 1145),
    "CLUCACHEUNCHANGED": ("1s", 1001, 1115, 1116, 1120),
    "DIRRATIO": ("H", 1042, 1159, 1160, 1164),
    "ELEMENTRATIO": ("H", 1044, 1161, 1162, 1166),
}
_SWITCHES = {"Y": "YES", "N": "NO"}


@lru_cache(maxsize=256)
def settings_in(section: bytes, version: int) -> Mapping[str, Value] | None:
    """The parameters that are set, or None if the section's layout is not known."""
    layout = _LAYOUTS.get(version)
    if layout is None or len(section) not in _LENGTHS[layout]:
        return None
    settings: dict[str, Value] = {}
    for name, (form, *offsets) in _FIELDS.items():
        widened = name == "LBP" and layout == _ADABAS_86
        [value] = struct.unpack_from(">Q" if widened else f">{form}", section, offsets[layout])
        parameter = ADARUN[name]
        if isinstance(value, bytes):
            if (word := _SWITCHES.get(text_of(value), text_of(value))) in parameter.choices:
                settings[name] = word
        elif value or not parameter.minimum:  # a parameter that is not in use is 0
            settings[name] = value
    return settings
