"""Place/transition nets in PNML (ISO/IEC 15909-2), as the standard and the editors write them."""

from satura.formats.pnml.reader import read_pnml

__all__ = ["read_pnml"]
