"""The Lark grammars, installed as `satura.grammars`."""
