"""Everything that is particular to Adabas.

Each platform's catalogue of parameters is one module here, named after the program that reads them.

- `adarun` is the catalogue of Adabas for mainframes, and `refusals` checks its combinations.
- `parameter_files` reviews and edits a user's file of either platform; `ini_editor` serves it.
- `decks` reads and writes ADARUN cards, and `devices` gives the block sizes of mainframe disks.
- `nucleus` holds the settings of nucmon's own engine, which adds some to those of ADARUN.
"""
