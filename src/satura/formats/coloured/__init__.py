"""Coloured nets in PNML (the symmetric nets of ISO/IEC 15909-2), unfolded to a Model."""

from satura.formats.coloured.reader import read_coloured

__all__ = ["read_coloured"]
