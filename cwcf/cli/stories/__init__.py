"""The made-up stories of the manual, which `cwcf example` writes out.

Each module has `files()`, which gives the text of each file by its name, and `COMMANDS` to try.
"""
