"""The documents for a change review, which `advise`, `whatif` and `plan` write with `--html`.

`advice`, `whatif` and `plan` each assemble one. They share the parts: `evidence`, `proposal` (the
change, its restart and its back-out), `prediction` and `checks`.
"""
