"""Lesson: SAN's attention, mutual information and ReliefF."""

from tabnet_core.features.learn.charts.rivals import rivals_figure, rivals_sentence
from tabnet_core.features.learn.page.frame import Lesson, Scene, pick
from tabnet_core.runs.job import Job

_ALT = "The two classes, TabNet's and SAN's attention, and two methods' scores for six columns"
_IDEA = """Only x1 and x2 matter here. **SAN** attends once, with softmax, so no column ever gets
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


def _scene(job: Job, narrow: bool) -> Scene:
    blends = [f"{blend:.0%}" for blend in job.result.blends]
    choice = pick("Interaction: from x1 + x2 to x1 × x2", blends, -1)
    return Scene(rivals_sentence(job.result, choice), rivals_figure(job.result, choice, narrow))


LESSON = Lesson(_scene, _ALT, _IDEA, _TRY, _ARITHMETIC, stage="lesson_rivals")
