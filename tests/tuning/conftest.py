import pytest


@pytest.fixture
def tiny():
    """Options for a modelled machine whose runs take a few hundredths of a second."""
    settings = "machine=zec12 database=orders-small DEVICE=3390 CLUSTER=NO machine.scale=1/8"
    settings += " LBP=16M LFIOP=2M NT=4 workload.users=60"
    return [part for setting in settings.split() for part in ("--set", setting)]
