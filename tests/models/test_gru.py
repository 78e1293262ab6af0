import pytest
import torch
from torch.nn.utils.rnn import pack_sequence, unpack_sequence

from harness.models.layers.gru import run_both_ways


@pytest.mark.parametrize("lengths", [[1], [5], [3, 3], [2, 7, 1, 7, 4]])
def test_our_gru_has_torchs_states_and_gradients(lengths):
    torch.manual_seed(0)
    gru = torch.nn.GRU(5, 3, bidirectional=True).double()
    rows = torch.randn(sum(lengths), 5, dtype=torch.double, requires_grad=True)
    packed = pack_sequence(rows.split(lengths), enforce_sorted=False)
    expected, found = torch.cat(unpack_sequence(gru(packed)[0])), run_both_ways(gru, rows, lengths)
    torch.testing.assert_close(found, expected)
    leaves, slopes = [rows, *gru.parameters()], torch.randn_like(found)
    torch.testing.assert_close(*(torch.autograd.grad(s, leaves, slopes) for s in (found, expected)))
