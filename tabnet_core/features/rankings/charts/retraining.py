"""Test score against the number of top columns kept."""

import plotly.graph_objects as go

from tabnet_core.display.theme import GREY, faded, styled
from tabnet_core.features.rankings.charts.agreement import count_axis
from tabnet_core.features.rankings.charts.common import ranking_colour
from tabnet_core.features.rankings.registry import label_of
from tabnet_core.features.rankings.retraining import RANDOM, Proof


def retraining_chart(proof: Proof) -> go.Figure:
    """The legend lists the rankings from best to worst."""
    figure = go.Figure()
    finished = proof.smallest_k is not None
    winner = proof.leaders[0] if finished and proof.learned else None
    for key, mean in proof.mean_scores.items():
        strong = key in (winner, RANDOM)
        colour = ranking_colour(key)
        name = "Random order" if key == RANDOM else label_of(key)
        points: dict[int, float | None] = dict(zip(proof.sizes, proof.curves[key], strict=True))
        if key == winner and proof.smallest_k and proof.smallest_k < proof.sizes[-1]:
            points[proof.smallest_k] = proof.smallest_k_score  # it may lie between the sizes
        figure.add_scatter(
            x=sorted(points),
            y=[points[size] for size in sorted(points)],
            name=f"{name} · {proof.metric.format(mean)}",
            mode="lines+markers",
            marker_size=7 if key == winner else 4,
            line={
                "color": colour if strong else faded(colour, 0.7),
                "width": 3.5 if key == winner else 1.5,
                "dash": "dash" if key == RANDOM else "solid",
            },
            zorder=int(strong),
            hovertemplate=f"{name}, top %{{x}}: %{{y:.4g}}<extra></extra>",
        )
    figure.add_hline(
        proof.with_all,
        line={"color": GREY, "width": 1.5, "dash": "dot"},
        annotation_text=f"All {proof.columns:,} columns",
        annotation_position="top left",
    )
    if winner and proof.smallest_k != proof.columns:
        figure.add_scatter(
            x=[proof.smallest_k],
            y=[proof.smallest_k_score],
            mode="markers",
            marker={"symbol": "circle-open", "size": 18, "line_width": 2.5},
            marker_color=ranking_colour(winner),
            name="Smallest k that keeps the score",
            hoverinfo="skip",
        )
    figure.update_xaxes(title="k, the number of top columns kept", **count_axis(proof.sizes[-1]))
    figure.update_yaxes(title=f"{proof.metric.label} on the test rows")
    legend = {
        "orientation": "v",
        "x": 1.02,
        "y": 1,
        "yanchor": "top",
        "title": "Ranking · average score",
    }
    return styled(figure, height=440, legend=legend, margin_t=16)
