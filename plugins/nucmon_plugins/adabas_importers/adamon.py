"""The released name of nucmon_plugins.linux_importers.adamon."""

from nucmon_plugins.linux_importers.adamon import read

__all__ = ["read"]
