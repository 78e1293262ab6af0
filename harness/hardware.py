"""Choosing the device and the number format."""

import os

import torch

from harness.errors import InputError

# The CPU kernels keep memory for each shape that they meet, and texts bring hundreds of shapes.
os.environ.setdefault("LRU_CACHE_CAPACITY", "24")
os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "24")


def choose_device(name: str | None = None) -> torch.device:
    if name is None:
        if torch.cuda.is_available():
            return torch.device("cuda")
        return torch.device("mps" if torch.backends.mps.is_available() else "cpu")
    try:
        return torch.empty(1, device=name).device
    except (RuntimeError, AssertionError, ImportError) as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"--device {name} cannot be used: {cause}") from None


def has_bfloat16(device: torch.device) -> bool:
    """Whether the hardware computes in bf16 itself. Emulated, it is slower than fp32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and torch.cpu.get_capabilities().get("avx512_bf16", False)


def generation_dtype(device: torch.device) -> str:
    """A GPU without bf16, such as a T4, a V100 or a Mac's, still has fp16."""
    if has_bfloat16(device):
        return "bfloat16"
    return "float16" if device.type in ("cuda", "mps") else "float32"


def autocast(device: torch.device) -> torch.autocast:
    return torch.autocast(device.type, torch.bfloat16, enabled=has_bfloat16(device))


def describe(device: torch.device) -> str:
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    return f"{device.type}, {torch.get_num_threads()} thread(s)"
