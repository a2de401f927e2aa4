"""Measurements of Satura, alone (`figures`) and beside other tools (`compare`).

Run them from the root of a checkout, as in `python -m benchmarks.compare --help`. They need Linux
and GNU time.
"""
