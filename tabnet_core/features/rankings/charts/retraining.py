"""Test score against the number of top columns kept."""

import plotly.graph_objects as go

from tabnet_core.display.theme import GREY, faded, styled
from tabnet_core.features.rankings.charts.common import count_axis, ranking_colour
from tabnet_core.features.rankings.registry import label_of
from tabnet_core.features.rankings.retraining import RANDOM, Proof

_BESIDE = {"orientation": "v", "x": 1.02, "y": 1, "title": "Ranking · average score"}
_BELOW = {"x": -0.1, "y": -0.2, "font_size": 10}


def retraining_chart(proof: Proof, narrow: bool = False) -> go.Figure:
    """The legend lists the rankings from best to worst."""
    figure = go.Figure()
    winner = proof.leaders[0] if proof.smallest_k and proof.learned else None
    for key, mean in proof.mean_scores.items():
        is_strong = key in (winner, RANDOM)
        name = "Random order" if key == RANDOM else label_of(key)
        points: dict = dict(zip(proof.sizes, proof.curves[key], strict=True))
        if key == winner and proof.smallest_k != proof.columns:
            points[proof.smallest_k] = proof.smallest_k_score  # it may lie between the sizes
        figure.add_scatter(
            x=sorted(points),
            y=[points[size] for size in sorted(points)],
            name=f"{name} · {proof.metric.format(mean)}",
            mode="lines+markers",
            marker_size=7 if key == winner else 4,
            line_color=faded(ranking_colour(key), 1 if is_strong else 0.7),
            line_width=3.5 if key == winner else 1.5,
            line_dash="dash" if key == RANDOM else "solid",
            zorder=int(is_strong),
            hovertemplate=f"{name}, top %{{x}}: %{{y:.4g}}<extra></extra>",
        )
    label = {"text": "All columns", "x": 0, "xanchor": "left"}
    figure.add_hline(proof.with_all, line={"color": GREY, "dash": "dot"}, annotation=label)
    if winner and proof.smallest_k != proof.columns:
        figure.add_scatter(
            x=[proof.smallest_k],
            y=[proof.smallest_k_score],
            mode="markers",
            marker={"symbol": "circle-open", "size": 18, "line_width": 2.5},
            marker_color=ranking_colour(winner),
            name="Smallest k that suffices",
            hoverinfo="skip",
        )
    figure.update_xaxes(title="k, the number of top columns kept", **count_axis(proof.sizes[-1]))
    figure.update_yaxes(title=f"{proof.metric.label} on the test rows")
    legend = {"yanchor": "top", **(_BELOW if narrow else _BESIDE)}
    return styled(figure, height=600 if narrow else 440, legend=legend, margin_t=16)
