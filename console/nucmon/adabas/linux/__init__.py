"""Adabas for Linux, Unix and Windows, whose parameters and subcodes are not the mainframe's.

- `catalog` declares its parameters, and `responses` explains its response codes.
- `tables` declares what the importers and the live source fill, and `areas` names the pools.
- `description` gives the name, tables and figures with which either describes a database.
- `files` reads and reviews adanuc.log and DBnnn.INI, and `printing` knows messages and dates.
"""
