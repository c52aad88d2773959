"""The prior lesson: each step's prior, the scores that it scales, and the mask."""

import numpy as np
import plotly.graph_objects as go

from tabnet_core.display.theme import BLUE, ORANGE
from tabnet_core.features.learn.charts.look import Panels, grid, share, spans
from tabnet_core.features.learn.charts.selection import (
    column_axis,
    column_names,
    draw_bars,
    draw_cut_scores,
    draw_threshold,
)
from tabnet_core.features.learn.prior import PriorPass
from tabnet_core.words import listed


def prior_sentence(steps: PriorPass) -> str:
    names = column_names(steps.masks.shape[1])
    first = listed([names[column] for column in np.flatnonzero(steps.masks[0])])
    later = f"give {steps.share_elsewhere:.0%} of their attention to other columns"
    return (
        f"Step 1 looks at {first}. With γ = {steps.gamma:g}, the later steps "
        f"{later if steps.share_elsewhere else 'look at no other column'}."
    )


def prior_figure(steps: PriorPass, narrow: bool = False) -> go.Figure:
    panels, (n_steps, count) = Panels(), steps.masks.shape
    scaled = steps.priors * steps.scores
    for step, (across, up) in enumerate(grid(n_steps, 1 if narrow else n_steps, (0.025, 0.06))):
        bottom, middle, top = spans(3, 0.04 * (up[1] - up[0]), up)
        x = column_axis(count, spare=0.9) | {"showticklabels": False}

        def y(title: str, highest: float, named: bool = narrow or step == 0) -> dict[str, object]:
            axis = {"range": [0, highest], "showticklabels": False, "zeroline": True}
            return axis | {"title_text": title if named else ""}

        prior, mask = steps.priors[step], steps.masks[step]
        title = f"<b>Step {step + 1}</b>"
        panels.open(across, top, title, x=x, y=y("Prior", 1.35 * prior.max()))
        draw_bars(panels, prior, [share(entry) for entry in prior], ORANGE)
        panels.open(across, middle, x=x, y=y("Prior × score", 1.05 * scaled[step].max()))
        draw_cut_scores(panels, scaled[step], steps.thresholds[step])
        draw_threshold(panels, count, steps.thresholds[step], BLUE, "")
        x = x | {"showticklabels": True}
        panels.open(across, bottom, x=x, y=y("Mask", 1.1))
        draw_bars(panels, mask, [share(entry) for entry in mask], BLUE)
    return panels.figure(1100 if narrow else 410, barmode="overlay")
