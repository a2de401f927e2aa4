"""The statements that `for` and `select` stand for."""

from collections.abc import Callable
from typing import Any

from lark import Tree

from satura.formats.promela.parsing import Syntax, parts, refuse, words_of
from satura.formats.promela.words import Word

_MOST_LISTED = 33  # values for which a select is one step

Speller = Callable[[Syntax], str]


class _Made(Tree[Any]):
    """A tree that is not in the file, and so carries its own text."""

    text: str


def made(kind: str, text: str, *children: object) -> Syntax:
    tree = _Made(kind, list(children))
    tree.text = text
    return tree


def number(value: int, near: Word) -> Syntax:
    return made("number", str(value), _word("NUMBER", str(value), near))


def reference(name: Word) -> Syntax:
    return made("reference", name.value, Tree("part", [name, None]))


def is_listed(select: Syntax) -> bool:
    """Whether SPIN's lexer, which knows only the plainest form, writes the select out."""
    word, index, *limits = parts(select)
    name, *others = words_of(index)
    plain = all(limit.data == "number" and parts(limit)[0].isdigit() for limit in limits)
    return plain and name.isalnum() and not others and not word.inlined


def loop(tree: Syntax, spell: Speller) -> list[Syntax]:
    """For `for (i : a .. b) { }` and `select (i : a .. b)`."""
    word, index, first, last, *body = parts(tree)
    if tree.data == "select" and is_listed(tree):
        values = range(int(parts(first)[0][:12]), int(parts(last)[0][:12]) + 1)
        if not values:
            raise refuse("this select has no value to choose", word)
        if len(values) <= _MOST_LISTED:
            options = [Tree("option", [_assign(index, number(v, word), spell)]) for v in values]
            return [made("selection", "if", _word("IF", "if", word), *options)]
    test = _compare(index, "<=" if body else "<", last, spell)
    return [_assign(index, first, spell), _repeat(word, index, [test], body, spell)]


def each_message(tree: Syntax, counter: Word, spell: Speller) -> list[Syntax]:
    """For `for (m in channel) { }`, which takes each message out and puts it back."""
    word, message, channel, body = parts(tree)
    index, name, variable = reference(counter), spell(channel), spell(message)
    length = made("call", f"len({name})", _word("FUNCTION", "len", word), channel)
    query, bang = _word("QUERY", "?", word), _word("BANG", "!", word)
    opening = [
        _compare(index, "<", length, spell),
        made("receive", f"{name}?{variable}", channel, query, Tree("pattern", [message])),
        made("send", f"{name}!{variable}", channel, bang, Tree("message", [message])),
    ]
    return [_assign(index, number(0, word), spell), _repeat(word, index, opening, [body], spell)]


def _repeat(
    word: Word, index: Syntax, opening: list[Syntax], body: list[Syntax], spell: Speller
) -> Syntax:
    """With no body it is a select, which may stop at any turn."""
    count = made("count", f"{spell(index)}++", index, _word("STEP", "++", word))
    turn = [*opening, *(Tree("scoped", [braces]) for braces in body), count]
    leaving = [made("otherwise", "else", word)] * len(body) + [made("leave", "break", word)]
    options = Tree("option", leaving), Tree("option", turn)
    return made("repetition", "do", _word("DO", "do", word), *options)


def _assign(target: Syntax, value: Syntax, spell: Speller) -> Syntax:
    return made("assign", f"{spell(target)} = {spell(value)}", target, value)


def _compare(left: Syntax, sign: str, right: Syntax, spell: Speller) -> Syntax:
    test = Tree("binary", [left, _word("BOUND", sign, words_of(left)[0]), right])
    return made("condition", f"{spell(left)} {sign} {spell(right)}", test)


def _word(kind: str, text: str, near: Word) -> Word:
    return Word.make(kind, text, near.position)
