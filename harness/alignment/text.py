"""The plain form of a reply, and the marks that stand in it for defendants and charges.

Each mention is swapped for one private-use character. What is left, the outline, is small enough
for short patterns to read: "Ⓐ、Ⓑ均构成①,Ⓒ构成②。". Patterns look a bounded way ahead or back.
"""

import re
import unicodedata

HAN = "\u3400-\u9fff"
LETTERS = "a-zA-Z0-9À-ɏͰ-ӿ"
"""The characters of scripts that put spaces between words."""

STRANGER = "\ue000"
"""Somebody who is not one of the case's defendants."""
GUESS = "\ue001"
"""Precedes words that stand where a charge would, but may be anything."""
FIRST_DEFENDANT = 0xE002
FIRST_CHARGE = 0xF0000
WHO = "\ue000\ue002-\uf8ff"
WHAT = "\U000f0000-\U0010ffff"

_RESERVED = re.compile(f"[{WHO}{GUESS}{WHAT}\u200b-\u200d\ufeff\ud800-\udfff]")
_LETTER = re.compile(f"[{LETTERS}]")
_LABEL_TAG = re.compile(r"[\[<【](罪名|答案|charges?|answer)[\]>】]")
_BREAK_TAG = re.compile(r"[<\[]/?(?:eoa|br|p|li|tr|answer|charges?|罪名|答案) ?/?[>\]]")
_DECORATION = re.compile(r"""\\(?:boxed|text)|[*#`"“”‘「」『』【】《》<>\[\]{}\\]|\B'|'\B""")
_BLANKS = re.compile(r"[ \t_]{2,}|[\t_]")
_BULLET = re.compile(r"^ ?(?:[-•·+] ?|\(?(?:\d{1,3}|[一二三四五六七八九十]{1,3})[.、)] ?)?", re.M)


def normalise(text: str) -> str:
    """One width for every character, one kind of line break, and none of our marks."""
    # Sorting a long run of combining accents takes quadratic time, so the pieces are bounded.
    pieces = (text[start : start + 1000] for start in range(0, len(text), 1000))
    text = "".join(unicodedata.normalize("NFKC", piece) for piece in pieces)
    return _RESERVED.sub("", text).replace("\r\n", "\n").replace("’", "'")


def plain(text: str) -> str:
    """Normalised text in lower case, without markup, quotes or bullets."""
    text = text.lower().replace("帐", "账").replace("offense", "offence")
    text = text.replace("->", "→").replace("=>", "→")
    text = _BREAK_TAG.sub("\n", _LABEL_TAG.sub(r"\1:", text))
    return _BULLET.sub("", _BLANKS.sub(" ", _DECORATION.sub("", text)))


def splits_word(text: str, position: int) -> bool:
    """Whether `position` lies between two letters of one word."""
    return bool(position and _LETTER.match(text, position) and _LETTER.match(text, position - 1))


def words(english: str, chinese: str = "") -> str:
    """A pattern for any of the space-separated patterns. In English ones, `_` is a space."""
    whole_words = "|".join(english.split()).replace("_", " ")
    choices = [f"(?<![a-z])(?:{whole_words})(?![a-z])"] if english else []
    return f"(?:{'|'.join(choices + chinese.split())})"
