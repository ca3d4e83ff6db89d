"""`--source host`: this machine's processes, processors, memory and disks."""
