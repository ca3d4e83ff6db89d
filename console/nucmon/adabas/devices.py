"""The mainframe disk types that the DEVICE parameter names, and the block sizes that they set."""

import math
from typing import NamedTuple


class BlockSizes(NamedTuple):
    asso_bytes: int
    data_bytes: int
    log_bytes: int  # of WORK and of the PLOG


BLOCK_BYTES = {
    "3330": BlockSizes(1510, 3140, 4252),
    "3340": BlockSizes(1255, 2678, 3516),
    "3350": BlockSizes(1564, 3008, 4628),
    "3375": BlockSizes(2016, 4092, 4096),
    "3380": BlockSizes(2004, 4820, 5492),
    "3390": BlockSizes(2544, 5064, 5724),
    "8345": BlockSizes(4092, 22780, 22920),
    "8350": BlockSizes(3008, 6232, 9442),
    "8380": BlockSizes(3476, 6356, 9076),
    "8381": BlockSizes(3476, 9076, 11476),
    "8385": BlockSizes(4092, 23292, 23468),
    "8390": BlockSizes(3440, 6518, 10706),
    "8391": BlockSizes(4136, 10796, 13682),
    "8392": BlockSizes(4092, 12796, 18452),
    "8393": BlockSizes(4092, 27644, 27990),
    "9345": BlockSizes(4092, 7164, 11148),
}
"""The types of z/OS. Other systems have their own, and a site can define more."""

DEFAULT_DEVICE = "3390"
ENGINE_DEVICES = ("3380", "3390", "8390", "8391", "8392", "8393")
"""The types that nucmon's engine has, as in engine/src/block.rs."""


def engine_device(device: str) -> str:
    """The engine's type whose block sizes are nearest to this type's."""
    wanted = BLOCK_BYTES.get(device, BLOCK_BYTES[DEFAULT_DEVICE])
    return min(ENGINE_DEVICES, key=lambda each: math.dist(BLOCK_BYTES[each], wanted))
