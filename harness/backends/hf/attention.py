"""Attention over cached keys and values.

Queries are (1, heads, tokens, head size), and a cache is (2, key heads, positions, head size).
"""

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.nn.attention.bias import causal_lower_right

QUERY_BLOCK = 128


def attend(queries: Tensor, cache: Tensor, scale: float) -> Tensor:
    """Causal attention of a sequence's last positions over all of its positions."""
    count, keys, values = queries.shape[2], cache[:1], cache[1:]
    if count == 1:
        found = F.scaled_dot_product_attention(_by_key(queries, cache), keys, values, scale=scale)
        return found.reshape_as(queries)
    if queries.is_cpu and queries.dtype == torch.bfloat16 and count >= QUERY_BLOCK // 4:
        return _attend_in_blocks(queries, cache, scale)
    mask = causal_lower_right(count, cache.shape[2])
    return F.scaled_dot_product_attention(queries, keys, values, mask, scale=scale, enable_gqa=True)


def attend_to_tree(queries: Tensor, cache: Tensor, lineage: Tensor, scale: float) -> Tensor:
    """The last positions are a tree's nodes. Each reads the stem and its own lineage."""
    mask = F.pad(lineage, (cache.shape[2] - len(lineage), 0), value=True)
    return F.scaled_dot_product_attention(
        queries, cache[:1], cache[1:], mask, scale=scale, enable_gqa=True
    )


def attend_together(queries: Tensor, caches: list[Tensor], stem: int, scale: float) -> Tensor:
    """One token of each sequence, on a CPU. Reading the caches is the cost, so the `stem`
    positions that they share are read once."""
    common, common_mass = _attend_to_part(queries, caches[0][:, :, :stem], scale)
    parts = (
        _attend_to_part(query, cache[:, :, stem:], scale)
        for query, cache in zip(queries.split(1, dim=2), caches, strict=True)
    )
    own, own_mass = (torch.cat(each, dim=2) for each in zip(*parts, strict=True))
    return own.float().lerp(common.float(), (common_mass - own_mass).sigmoid()).to(queries.dtype)


def _attend_to_part(queries: Tensor, cache: Tensor, scale: float) -> tuple[Tensor, Tensor]:
    """The output, and the log of its softmax's denominator, which the public function drops."""
    output, mass = torch.ops.aten._scaled_dot_product_flash_attention_for_cpu(
        _by_key(queries, cache), cache[:1], cache[1:], scale=scale
    )
    return output.reshape_as(queries), mass.reshape(*queries.shape[:3], 1)


def _by_key(queries: Tensor, cache: Tensor) -> Tensor:
    """Heads that share their keys pass as one head's queries."""
    return queries.reshape(1, cache.shape[1], -1, queries.shape[3])


def _attend_in_blocks(queries: Tensor, cache: Tensor, scale: float) -> Tensor:
    """Plain products use the processor's bf16 instructions where the fused kernel does not."""
    future = queries.new_full((QUERY_BLOCK, QUERY_BLOCK), -torch.inf).triu(1)
    end = cache.shape[2] - queries.shape[2]
    outputs = []
    for block in (queries * scale).split(QUERY_BLOCK, dim=2):
        size = block.shape[2]
        end += size
        heads = []
        for rows, keys, values in zip(_by_key(block, cache)[0], *cache[:, :, :end], strict=True):
            scores = rows @ keys.T  # a head at a time, which needs no copy of its keys
            scores.view(-1, size, end)[..., -size:] += future[:size, :size]
            heads.append(scores.softmax(-1) @ values)
        outputs.append(torch.stack(heads).view(block.shape))
    return torch.cat(outputs, dim=2)
