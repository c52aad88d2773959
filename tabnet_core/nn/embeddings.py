"""Embeddings: inputs (rows, features) → (members, features, width, rows).

However wide its embedding, a column stays one feature with one mask entry.
"""

import math

import torch
from torch import Tensor, nn

# A level seen this many times has half the variance of a common one.
_RARE_LEVEL_ROWS = 10


def interpolate(table: Tensor, below: Tensor, above: Tensor, positions: Tensor) -> Tensor:
    """(cells, the table's width): between two of its rows, by the fraction of each position."""
    low, high = (table.index_select(0, end.flatten()) for end in (below, above))
    return low.lerp(high, positions.frac().reshape(-1, 1))


class CurveEmbedding(nn.Module):
    """A learned vector for each level, and a learned curve through the knots of each number.

    An input is a position among its column's slots, and the result is interpolated between the two
    nearest. A curve adds a smooth part (the knot's normal score, and cosines of it) to free steps
    from knot to knot. Every column is centred and scaled towards unit variance, so that its mask
    entry sets how loudly it speaks, and a blank that training never saw reads as the average.
    """

    first_slot: Tensor
    column_of: Tensor
    share: Tensor
    score: Tensor
    is_blank: Tensor
    is_knot: Tensor
    step_scale: Tensor
    level_scale: Tensor
    is_linear: Tensor

    def __init__(
        self,
        counts: list[list[int]],
        scores: list[list[float] | None],
        members: int,
        width: int,
        generator: torch.Generator,
        *,
        frequency: float,
        roughness: float,
        variance_floor: float = 0.05,
    ) -> None:
        """For each column, the training rows in slot 1, 2, … and, for a number, their scores.

        `variance_floor` is added to a column's variance before scaling. It keeps a very rare flag
        from being scaled up without bound, and a higher one lets a curve fade.
        """
        super().__init__()
        self.variance_floor = variance_floor
        self.members, self.width, self.features = members, width, len(counts)
        self._lay_out_slots(counts, scores, roughness)
        channels = members * width
        values = torch.randn(len(self.column_of), channels, generator=generator)
        self.values = nn.Parameter(values * (self.level_scale > 0))
        shape = (self.features, channels)
        self.frequency = nn.Parameter(torch.randn(shape, generator=generator) * frequency)
        self.phase = nn.Parameter(torch.rand(shape, generator=generator) * math.tau)

    def forward(self, inputs: Tensor) -> Tensor:
        """`inputs` may also be (members, rows, features), to give each member its own rows."""
        table, positions = self.table(), inputs.transpose(0, -1)  # (features, rows[, members])
        slots = positions.flatten(1).long() + self.first_slot[:, None]
        below, above = slots, (slots + 1).clamp_(max=len(table) - 1)
        if inputs.ndim == 3:
            member = torch.arange(self.members, device=slots.device).repeat(inputs.shape[1])
            below, above = below * self.members + member, above * self.members + member
            table = table.view(-1, self.width)
        cells = interpolate(table, below, above, positions)
        cells = cells.view(self.features, inputs.shape[-2], self.members, self.width)
        return cells.permute(2, 0, 3, 1).contiguous()

    def table(self) -> Tensor:
        """(slots, members × width). Far smaller than a batch, so the arithmetic happens here."""
        angle = self.score * self.frequency.index_select(0, self.column_of)
        wave = (angle + self.phase.index_select(0, self.column_of)).cos()
        smooth = torch.where(self.is_linear, self.score, wave)
        # The sum runs on through all columns; centring takes out what earlier ones added.
        steps = (self.values * self.step_scale).cumsum(0)
        table = torch.where(self.is_knot, smooth + steps, self.values * self.level_scale)
        centred = (table - self._mean_by_column(table)).view(-1, self.members, self.width)
        variance = self._mean_by_column(centred.square().mean(2))
        scaled = centred * (variance + self.variance_floor).rsqrt().unsqueeze(2)
        return torch.where(self.is_blank, self.values, scaled.flatten(1))

    def _mean_by_column(self, values: Tensor) -> Tensor:
        """For each slot, the mean of `values` over its column's training rows."""
        sums = values.new_zeros(self.features, values.shape[1])
        return sums.index_add(0, self.column_of, values * self.share).index_select(
            0, self.column_of
        )

    def _lay_out_slots(
        self, counts: list[list[int]], scores: list[list[float] | None], roughness: float
    ) -> None:
        sizes = torch.tensor([len(column) + 1 for column in counts])
        column_of = torch.repeat_interleave(sizes)
        first_slot = sizes.cumsum(0) - sizes
        rows = torch.tensor([count for column in counts for count in [0, *column]]).float()
        totals = torch.tensor([max(sum(column), 1) for column in counts])
        is_blank = torch.arange(len(rows)) == first_slot[column_of]
        is_knot = torch.tensor([column is not None for column in scores])[column_of] & ~is_blank
        padded = [[0, *(s or [0] * len(c))] for s, c in zip(scores, counts, strict=True)]
        per_slot = {
            "share": rows / totals[column_of],
            "score": torch.tensor([score for column in padded for score in column]).float(),
            "is_blank": is_blank,
            "is_knot": is_knot,
            "step_scale": is_knot * roughness * sizes[column_of].rsqrt(),
            "level_scale": ~is_knot * (rows / (rows + _RARE_LEVEL_ROWS)).sqrt(),
        }
        buffers = {name: values[:, None] for name, values in per_slot.items()}
        buffers["is_linear"] = torch.arange(self.members * self.width) % self.width == 0
        for name, values in {**buffers, "first_slot": first_slot, "column_of": column_of}.items():
            self.register_buffer(name, values, persistent=False)


class ScalarEmbedding(nn.Module):
    """The paper's input, one value wide: a number as it is, and a learned value for each level.

    An input is a standardised number (NaN if blank) or a level's slot. A blank has a learned value.
    """

    first_slot: Tensor
    is_number: Tensor

    def __init__(self, levels: list[int | None], members: int, generator: torch.Generator) -> None:
        """`levels` gives each category's number of levels, and None for a number."""
        super().__init__()
        self.members, self.width, self.features = members, 1, len(levels)
        sizes = torch.tensor([(count or 0) + 1 for count in levels])
        is_number = torch.tensor([count is None for count in levels])
        self.register_buffer("first_slot", (sizes.cumsum(0) - sizes)[:, None], persistent=False)
        self.register_buffer("is_number", is_number[:, None], persistent=False)
        values = torch.randn(members, int(sizes.sum()), generator=generator)
        self.values = nn.Parameter(values.index_fill(1, self.first_slot[:, 0], 0))

    def forward(self, inputs: Tensor) -> Tensor:
        cells = inputs.t().contiguous()  # (features, rows)
        slots = cells.masked_fill(self.is_number, 0).long() + self.first_slot
        learned = self.values.index_select(1, slots.flatten()).view(-1, *cells.shape)
        return torch.where(self.is_number & ~cells.isnan(), cells, learned).unsqueeze(2)
