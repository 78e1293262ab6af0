"""A second torch device, `sim`, that computes on the CPU but, like a GPU, refuses CPU tensors.

Importing this changes torch for good, so it runs in a process of its own:

    python -m tests.simulated_device [the arguments of benchmarks.gpu_check]
"""

import runpy
import sys
from functools import partial

import pytest
import torch
from torch.utils import backend_registration
from torch.utils._pytree import tree_map_only

aten = torch.ops.aten
CPU = torch.device("cpu")
# The position of the arguments that CUDA also accepts from the CPU.
MAY_BE_ON_CPU = {
    aten.copy_: (0, 1),
    aten.index: (1,),
    aten.index_put: (1,),
    aten.index_put_: (1,),
    aten._index_put_impl_: (1,),
}
# In inference mode these arrive whole, and what they do depends on the device.
COMPOSITE = {aten.to, aten.type_as, aten.item, aten.is_nonzero}


class Runtime(backend_registration._DummyBackendModule):
    def get_amp_supported_dtype(self):
        return [torch.bfloat16]


backend_registration._setup_privateuseone_for_python_backend("sim", Runtime())
SIM = torch.device("sim:0")


class OnDevice(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl

    def __new__(cls, held):
        layout = {"strides": held.stride(), "storage_offset": held.storage_offset()}
        with torch.inference_mode(held.is_inference()):
            shell = cls._make_wrapper_subclass(
                cls, held.shape, dtype=held.dtype, device=SIM, **layout
            )
        shell.held = held
        return shell

    # With these two, `Module.to` swaps a parameter's tensor, which keeps tied weights tied.
    def __tensor_flatten__(self):
        return ["held"], None

    @staticmethod
    def __tensor_unflatten__(inner, *_):
        return OnDevice(inner["held"])

    def __repr__(self):
        return f"{self.held} on {SIM}"

    def tolist(self):
        return self.held.tolist()

    def untyped_storage(self):
        return self.held.untyped_storage()

    @classmethod
    def __torch_dispatch__(cls, op, _types, args=(), kwargs=None):
        return compute(op, *args, **kwargs or {})


def compute(op, *args, **kwargs):
    family = op.overloadpacket
    if family in COMPOSITE:
        return op.decompose(*args, **kwargs)
    if family is aten._pack_padded_sequence:
        return pack(*args)
    excused = MAY_BE_ON_CPU.get(family, ())
    held = [taken(value, op, place in excused) for place, value in enumerate(args)]
    named = {name: taken(value, op) for name, value in kwargs.items()}
    result = op(*held, **named)
    if torch.Tag.inplace_view in op.tags and family is not aten.detach_:  # its shape has changed
        torch.utils._python_dispatch.return_and_correct_aliasing(op, args, kwargs, args[0])
    if held and result is held[0] and op._schema.is_mutable:
        return args[0]
    return result if kwargs.get("device") == CPU else placed(result)


def taken(value, op, is_excused=False):
    if isinstance(value, OnDevice):
        return value.held
    if isinstance(value, list | tuple):
        return [taken(one, op, is_excused) for one in value]
    if isinstance(value, torch.Tensor) and value.ndim and not is_excused:
        raise RuntimeError(f"{op} was given tensors on both {SIM} and the CPU")
    return CPU if isinstance(value, torch.device) else value


def placed(value):
    if isinstance(value, list | tuple):
        return type(value)(map(placed, value))
    return OnDevice(value) if isinstance(value, torch.Tensor) else value


def pack(padded, lengths, batch_first):
    if not lengths.is_cpu:
        raise RuntimeError("the lengths of packed sequences belong on the CPU")
    rows, batch_sizes = aten._pack_padded_sequence(padded.held, lengths, batch_first)
    return OnDevice(rows), batch_sizes


def recur(op, *args):
    """One call for all steps, as in cuDNN. Moving the tensors lets the gradients through."""
    on_cpu = (1,) if op._overloadname == "data" else ()  # a packed sequence's batch sizes
    for place, value in enumerate(args):
        taken(value, op, place in on_cpu)
    found = op(*tree_map_only(OnDevice, OnDevice.cpu, args))
    return tree_map_only(torch.Tensor, lambda one: one.to(SIM), found)


kernels = torch.library.Library("aten", "IMPL")
for op in (aten.gru.input, aten.gru.data, aten.gru_cell.default, aten.lstm.input, aten.lstm.data):
    kernels.impl(op, partial(recur, op), "AutogradPrivateUse1")
kernels.impl("_copy_from", lambda a, b, *_: compute(aten.copy_.default, b, a), "PrivateUse1")
for maker in (aten.empty, aten.empty_strided, aten.arange, aten.eye):
    for op in (getattr(maker, name) for name in maker.overloads() if "out" not in name):
        kernels.impl(op, partial(compute, op), "PrivateUse1")

if __name__ == "__main__":
    with pytest.raises(RuntimeError, match="both sim:0 and the CPU"):
        torch.ones(2, device=SIM) + torch.ones(2)
    sys.argv += ["--device", "sim"]
    runpy.run_module("benchmarks.gpu_check", run_name="__main__")
