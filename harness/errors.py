"""Errors whose message is all that a user needs: where, what, and how to mend it."""

from collections.abc import Iterable
from difflib import get_close_matches


class HarnessError(Exception):
    """The work failed or is incomplete."""

    exit_status = 1


class InputError(HarnessError):
    """A flag, a file or a template is wrong."""

    exit_status = 2


def summed_up(errors: Iterable[HarnessError], message: str) -> HarnessError:
    """One error for several. It is bad input only if they all are."""
    is_bad_input = all(isinstance(error, InputError) for error in errors)
    return InputError(message) if is_bad_input else HarnessError(message)


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """A sentence naming the nearest choice, with a leading space, or nothing if none is near."""
    nearest = get_close_matches(word, list(choices), n=1)
    return f' Did you mean "{nearest[0]}"?' if nearest else ""


def one_line(error: BaseException) -> str:
    """A library's error, short enough to quote in one of ours."""
    return f"{type(error).__name__}: {' '.join(str(error).split())[:400]}"
