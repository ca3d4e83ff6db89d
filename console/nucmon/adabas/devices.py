"""The mainframe disk types that the DEVICE parameter names, and the block sizes that they set."""

from typing import NamedTuple


class BlockSizes(NamedTuple):
    asso_bytes: int
    data_bytes: int
    log_bytes: int  # of WORK and of the PLOG


BLOCK_BYTES = {
    "3380": BlockSizes(2004, 4820, 5492),
    "3390": BlockSizes(2544, 5064, 5724),
    "8390": BlockSizes(3440, 6518, 10706),
    "8391": BlockSizes(4136, 10796, 13682),
    "8392": BlockSizes(4092, 12796, 18452),
    "8393": BlockSizes(4092, 27644, 27990),
}
