import pytest
import torch
from torch.nn.functional import batch_norm

from tabnet_core.nn.embeddings import CurveEmbedding
from tabnet_core.nn.layers import GhostBatchNorm


def generator():
    return torch.Generator().manual_seed(0)


@pytest.mark.parametrize(("rows", "chunks"), [(12, [4, 4, 4]), (13, [4, 4, 5]), (6, [6]), (3, [3])])
def test_each_chunk_of_each_member_is_an_ordinary_batch_norm(rows, chunks):
    x = torch.randn(2, 3, rows, generator=generator())
    result = GhostBatchNorm(2, 3, chunk_size=4, momentum=0.1)(x)
    for member in range(2):
        parts = [
            batch_norm(part, None, None, training=True) for part in x[member].t().split(chunks)
        ]
        torch.testing.assert_close(result[member].t(), torch.cat(parts))


def test_running_statistics_match_torch():
    ours, theirs = GhostBatchNorm(1, 3, None, momentum=0.3), torch.nn.BatchNorm1d(3, momentum=0.3)
    batches = torch.randn(4, 1, 3, 10, generator=generator()) * 3 + 2
    for batch in batches:
        ours(batch), theirs(batch[0].t())
    torch.testing.assert_close(ours.eval()(batches[0])[0].t(), theirs.eval()(batches[0, 0].t()))


def test_one_row_passes_in_training():
    x = torch.tensor([[[2.0], [-1.0]]])
    torch.testing.assert_close(GhostBatchNorm(1, 2, 4, 0.1)(x), x, atol=1e-4, rtol=0)


def curves():
    """A number with three knots, and a category with two levels."""
    counts, scores = [[10, 20, 10], [30, 10]], [[-1.0, 0.0, 1.0], None]
    embedding = CurveEmbedding(counts, scores, 2, 3, generator(), frequency=3, roughness=3)
    with torch.no_grad():
        embedding.values += torch.randn(embedding.values.shape, generator=generator())
    return embedding


def test_a_number_between_knots_is_interpolated():
    cells = curves()(torch.tensor([[2.0, 1], [3.0, 1], [2.25, 1]]))[:, 0]
    torch.testing.assert_close(cells[..., 2], 0.75 * cells[..., 0] + 0.25 * cells[..., 1])


def test_every_column_is_centred_on_its_training_rows():
    cells = curves()(torch.tensor([[1.0, 1], [2.0, 1], [2.0, 1], [3.0, 2]]))
    assert cells.shape == (2, 2, 3, 4)
    torch.testing.assert_close(cells.mean(3), torch.zeros(2, 2, 3), atol=1e-5, rtol=0)
