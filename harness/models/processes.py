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

    on_gpu = device != "cpu" and torch.cuda.is_available()
    if on_gpu:
        device = f"cuda:{os.environ['LOCAL_RANK']}"
        torch.cuda.set_device(device)
    torch.distributed.init_process_group("nccl" if on_gpu else "gloo", timeout=PATIENCE)
    try:
        yield device
    finally:
        torch.distributed.destroy_process_group()


def wait_for_all() -> None:
    if world_size() > 1:
        import torch

        torch.distributed.barrier()
