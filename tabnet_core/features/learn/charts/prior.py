"""The prior lesson: each step's prior, the scores that it scales, and the mask."""

import numpy as np
import plotly.graph_objects as go

from tabnet_core.display.theme import BLUE, ORANGE
from tabnet_core.features.learn.charts import selection
from tabnet_core.features.learn.charts.look import Panels, grid, spans
from tabnet_core.features.learn.prior import PriorPass
from tabnet_core.words import listed


def prior_sentence(steps: PriorPass) -> str:
    first = listed([f"x{column + 1}" for column in np.flatnonzero(steps.masks[0])])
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
        x = selection.column_axis(count, spare=0.9)
        bare, prior, named = x | {"showticklabels": False}, steps.priors[step], narrow or step == 0
        panels.open(
            (across, top), f"Step {step + 1}", x=bare, y=_y("Prior" * named, 1.35 * prior.max())
        )
        selection.draw_bars(panels, prior, ORANGE)
        panels.open(
            (across, middle), x=bare, y=_y("Prior × score" * named, 1.05 * scaled[step].max())
        )
        selection.draw_cut_scores(panels, scaled[step], steps.thresholds[step])
        selection.draw_threshold(panels, count, steps.thresholds[step], BLUE, "")
        panels.open((across, bottom), x=x, y=_y("Mask" * named, 1.1))
        selection.draw_bars(panels, steps.masks[step], BLUE)
    return panels.figure(1100 if narrow else 410)


def _y(title: str, highest: float) -> dict[str, object]:
    return {"range": [0, highest], "showticklabels": False, "zeroline": True, "title_text": title}
