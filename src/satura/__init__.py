"""Satura: a symbolic model checker for Petri nets, Promela and PRISM models.

The names exported here are the public API. Every submodule is internal.
"""

from typing import TYPE_CHECKING

from satura import api  # noqa: F401 (it completes Model)

if TYPE_CHECKING:
    from satura.api.exports import *  # noqa: F403
else:
    # The API is loaded at its first use, since the command line needs none of it.

    def __getattr__(name: str) -> object:
        from satura.api import exports

        if name != "__all__" and name not in exports.__all__:
            raise AttributeError(f"module 'satura' has no attribute {name!r}")
        return getattr(exports, name)

    def __dir__() -> list[str]:
        return [*globals(), *__getattr__("__all__")]
