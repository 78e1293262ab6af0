"""One batch's gradient, which is the same however many processes and passes share the batch."""

from collections.abc import Callable, Iterator
from itertools import chain
from typing import TypeVar

import torch
from torch import Tensor

from harness.errors import HarnessError
from harness.models.base import Item
from harness.models.network import Contrastive, Network
from harness.models.training.epochs import Batch
from harness.models.training.processes import rank, world_size

Result = TypeVar("Result")


def find_gradients(network: Network, batch: Batch, step: int) -> None:
    network.train()
    network.zero_grad()
    if isinstance(network, Contrastive):
        _find_contrastive(network, batch, step)
    else:
        _in_memory(network, lambda: _accumulate(network, batch, step))
    if world_size() > 1:
        for value in network.learned().values():
            value.grad = torch.zeros_like(value) if value.grad is None else value.grad
            torch.distributed.all_reduce(value.grad)


def _find_contrastive(network: Contrastive, batch: Batch, step: int) -> None:
    if world_size() == 1 and len(batch) <= network.cases_per_pass:
        try:
            return _accumulate(network, batch, step)
        except torch.OutOfMemoryError:
            network.shrink_pass()
    rows = _in_memory(network, lambda: _rows(network, batch, step))
    if world_size() > 1:
        from accelerate.utils import gather_object

        rows = dict(gather_object(list(rows.items())))
    return _in_memory(network, lambda: _accumulate_with(network, batch, step, rows))


def _accumulate(network: Network, batch: Batch, step: int) -> None:
    for _, items, share in _passes(network, batch, step):
        _backward(share * network.loss(items))


@torch.no_grad()
def _rows(network: Contrastive, batch: Batch, step: int) -> dict[int, Tensor]:
    """What each of this process's cases brings to the contrast."""
    rows: dict[int, Tensor] = {}
    for cases, items, _ in _passes(network, batch, step):
        by_case = network.terms(items)[1].cpu().split([len(batch[case]) for case in cases])
        rows.update(zip(cases, by_case, strict=True))
    return rows


def _accumulate_with(
    network: Contrastive, batch: Batch, step: int, rows: dict[int, Tensor]
) -> None:
    """Differentiate the whole batch's contrast, then carry that back through each pass."""
    leaves = [rows[case].detach().to(network.device).requires_grad_() for case in range(len(batch))]
    _backward(network.contrast(torch.cat(leaves), list(chain(*batch))) / world_size())
    slopes = [world_size() * leaf.grad for leaf in leaves if leaf.grad is not None]
    for cases, items, share in _passes(network, batch, step):
        own, found = network.terms(items)
        _backward(share * own + (found * torch.cat([slopes[case] for case in cases])).sum())


def _passes(network: Network, batch: Batch, step: int) -> Iterator[tuple[range, list[Item], float]]:
    """This process's passes: their cases' positions, their items, and their share of the loss."""
    own = range(rank(), len(batch), world_size())
    units = network.units(list(chain(*batch)))
    for start in range(0, len(own), network.cases_per_pass):
        cases = own[start : start + network.cases_per_pass]
        items = [item for case in cases for item in batch[case]]
        # So that a pass can be repeated, and a resumed training equals an unbroken one.
        torch.manual_seed(hash((network.recipe.seed, step, cases[0])) % 2**63)
        yield cases, items, network.units(items) / units


def _backward(loss: Tensor) -> None:
    if not loss.isfinite():
        raise HarnessError("The loss is not finite. Lower the learning rates.")
    loss.backward()


def _in_memory(network: Network, work: Callable[[], Result]) -> Result:
    while True:
        network.zero_grad()
        try:
            return work()
        except torch.OutOfMemoryError:
            network.shrink_pass()
