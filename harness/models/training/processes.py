"""Training in several processes, as `torchrun` and `accelerate launch` start them."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

# The others wait this long while the first process scores dev.
PATIENCE = timedelta(hours=6)


def world_size() -> int:
    return int(os.environ.get("WORLD_SIZE", 1))


def rank() -> int:
    return int(os.environ.get("RANK", 0)) if world_size() > 1 else 0


@contextmanager
def process_group(device: str | None) -> Iterator[str | None]:
    """Join the launcher's other processes, if any, and yield this one's device."""
    if world_size() == 1:
        yield device
        return
    import torch
    from accelerate import PartialState

    state = PartialState(cpu=device == "cpu" or not torch.cuda.is_available(), timeout=PATIENCE)
    try:
        yield str(state.device) if state.device.type == "cuda" else "cpu"
    finally:
        state.destroy_process_group()


def wait_for_all() -> None:
    if world_size() > 1:
        from accelerate import PartialState

        PartialState().wait_for_everyone()
