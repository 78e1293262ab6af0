"""The plain form of a reply, and the private-use characters that mark names in it."""

import re
import unicodedata
from functools import cache

from opencc import OpenCC

HAN = "\u3400-\u9fff"
LETTERS = "a-zA-Z0-9À-ɏͰ-ӿ"  # of scripts that put spaces between words
EDGE = f"(?:(?<![{LETTERS}])|(?![{LETTERS}]))"  # anywhere but inside a word

STRANGER = "\ue000"  # somebody who is not one of the case's defendants
TAG = "\ue001"  # where an answer tag opened
FIRST_DEFENDANT = 0xE002
FIRST_CHARGE = 0xF0000
WHO = "\ue000\ue002-\uf8ff"
WHAT = "\U000f0000-\U0010ffff"

_RESERVED = re.compile(f"[{WHO}{TAG}{WHAT}\u200b-\u200d\ufeff\ud800-\udfff]")
_FOLDABLE = re.compile(f"[{HAN}À-ɏḀ-ỿ]")
_SIMPLIFIER = OpenCC("t2s")
_BREAK_TAG = re.compile(r"</?(?:br|p|li|tr) ?/?>")
_DECORATION = re.compile(r"""[✅✓*#`"“”‘「」『』【】《》<>\[\]{}\\]|\B'|'\B""")
_BLANKS = re.compile(r"[ \t_]{2,}|[\t_]")


def normalise(text: str) -> str:
    """One width for every character, one kind of line break, and none of our marks."""
    # Sorting a long run of combining accents takes quadratic time, so the pieces are bounded.
    pieces = (text[start : start + 1000] for start in range(0, len(text), 1000))
    text = "".join(unicodedata.normalize("NFKC", piece) for piece in pieces)
    return _RESERVED.sub("", text).replace("\r\n", "\n").replace("’", "'")


def fold(text: str) -> str:
    """Text of the same length, in simplified characters and without accents."""
    return text.translate({ord(letter): _folded(letter) for letter in _FOLDABLE.findall(text)})


@cache
def _folded(letter: str) -> str:
    simple = _SIMPLIFIER.convert(unicodedata.normalize("NFD", letter)[0])[0]
    return dict(zip("帐øØłŁđĐı", "账oOlLdDi", strict=True)).get(simple, simple)


def plain(text: str) -> str:
    """Normalised text, folded, in lower case and without markup or quotes."""
    text = fold(text).lower().replace("offense", "offence").replace("->", "→").replace("=>", "→")
    return _BLANKS.sub(" ", _DECORATION.sub("", _BREAK_TAG.sub("\n", text)))
