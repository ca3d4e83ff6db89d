"""The released place of the importer for adamon, which is now among the importers for Linux.

It is found by name, like the modules in `nucmon.moved`, as nothing in this plugin depends on it.
"""

from pkgutil import resolve_name

from nucmon.importing.importer import Importer

read: Importer = resolve_name("nucmon_plugins.linux_importers.adamon:read")
