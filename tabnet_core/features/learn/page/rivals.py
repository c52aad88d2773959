"""Lesson: SAN's attention, mutual information and ReliefF."""

from tabnet_core.display.page.figures import show_chart
from tabnet_core.display.page.screen import is_narrow
from tabnet_core.features.learn.charts.rivals import rivals_figure, rivals_sentence
from tabnet_core.features.learn.page import frame
from tabnet_core.features.learn.page.training import when_trained

_INTRO = """Only x1 and x2 matter here. **SAN** attends once, with softmax, so no column ever gets
0; TabNet's sparsemax can switch one off. **Mutual information** looks at one column at a time, and
in a pure interaction either column alone tells nothing. **ReliefF** compares each row with its
nearest neighbours, which agree on the other column, so it still sees the pair."""
_TRY = "At 100%, pick any x1 in the first plot: both classes are equally common above it."
_ARITHMETIC = r"""
Six columns are drawn evenly from −1 to 1. With the interaction $t$, the class is the sign of
$(1 - t)(x_1 + x_2) + t\,x_1 x_2$. Both networks are trained afresh for each $t$, and the picture
shows test rows.

| Method | What it computes |
|---|---|
| TabNet | the steps' sparsemax masks, averaged by each step's say in the decision |
| SAN | $\operatorname{softmax}(W x + b)$, averaged over its heads |
| Mutual information | $H(y) - H(y \mid x_j)$ in nats, less what chance gives |
| ReliefF | the mean difference in $x_j$ to near rows of the other class, less that to one's own |

At $t = 1$ the class is even odds for every $x_1$, so $H(y \mid x_1) = H(y)$. But among rows that
are close in $x_2$, those of the other class lie across $x_1 = 0$, and ReliefF counts that gap."""


def show() -> None:
    rivals = when_trained("lesson_rivals", lambda job: job.result)
    if rivals is None:
        return
    with frame.control() as result:
        blends = [f"{blend:.0%}" for blend in rivals.blends]
        choice = frame.pick(
            "Interaction: from x1 + x2 to x1 × x2", blends, len(blends) - 1, "blend"
        )
    frame.conclude(result, rivals_sentence(rivals, choice))
    alt = "The two classes, TabNet's and SAN's attention, and two methods' scores for six columns"
    show_chart(rivals_figure(rivals, choice, is_narrow()), key="picture_methods", alt=alt)
    frame.explain(_INTRO, _TRY, _ARITHMETIC)
