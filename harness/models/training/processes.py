"""Training in several processes, as `torchrun` and `accelerate launch` start them."""

import atexit
import os
from datetime import timedelta
from functools import cache

# The others wait this long while the first process scores dev.
PATIENCE = timedelta(hours=6)


def world_size() -> int:
    return int(os.environ.get("WORLD_SIZE", 1))


def rank() -> int:
    return int(os.environ.get("RANK", 0)) if world_size() > 1 else 0


def join_processes(device: str | None) -> str | None:
    """Join the launcher's other processes, if any, and return this one's device."""
    if world_size() == 1:
        return device
    import torch

    own = _join(on_cpu=device == "cpu" or not torch.cuda.is_available())
    return own if own.startswith("cuda") else "cpu"


@cache
def _join(on_cpu: bool) -> str:
    """The group lasts until exit, as accelerate cannot form a second one for the next model."""
    from accelerate import PartialState

    state = PartialState(cpu=on_cpu, timeout=PATIENCE)
    atexit.register(state.destroy_process_group)
    return str(state.device)


def wait_for_all() -> None:
    if world_size() > 1:
        from accelerate import PartialState

        PartialState().wait_for_everyone()
