"""Vega as one script, with which the page draws its charts offline."""

from contextlib import suppress
from functools import cache
from importlib.metadata import version

import vl_convert
from platformdirs import user_cache_path

from harness.files import write_text


@cache
def vega_script() -> str:
    """Bundling takes seconds, so the script is kept wherever that is possible."""
    kept = user_cache_path("charge-harness") / f"vega-{version('vl-convert-python')}.js"
    with suppress(OSError):
        return kept.read_bytes().decode()
    script = vl_convert.javascript_bundle()  # type: ignore[call-arg]  # its stub lacks the default
    with suppress(OSError):
        write_text(kept, script)
    return script
