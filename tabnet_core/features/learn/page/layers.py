"""Lesson: the feature transformer."""

from tabnet_core.display.page.figures import show_chart
from tabnet_core.display.page.screen import is_narrow
from tabnet_core.features.learn.charts.layers import PARTS, layers_figure, layers_sentence
from tabnet_core.features.learn.layers import LayerPass
from tabnet_core.features.learn.page import frame
from tabnet_core.features.learn.page.training import when_trained
from tabnet_core.runs.job import Job

_INTRO = """The masked columns go through a **feature transformer**: four GLU layers, in which one
half of the values gates the other. Two are shared by all steps, and two are the step's own. The
result is split into ***d***, the step's say in the output, and ***a***, which picks the next
mask."""
_TRY = "Go through the parts in order, and check any column of numbers by hand."
_ARITHMETIC = r"""
$$
(v, g) = \operatorname{BN}(W h), \qquad \operatorname{GLU}(h) = v \cdot \sigma(g), \qquad
h \leftarrow \big(h + \operatorname{GLU}(h)\big) \cdot \sqrt{0.5}
$$

Adding two independent signals of the same size doubles the variance, and $\sqrt{0.5}$ halves it
again, so values do not grow from layer to layer. The first layer changes the width, and so has
nothing to add to. *linear(h)* in the picture includes the batch norm BN, which each step has for
itself even in a shared layer. The output is a linear layer on $\sum_i \operatorname{ReLU}(d_i)$.

The numbers were recorded as a TabNet predicted one penguin that it had not seen. It is the network
of the paper, with three steps and four values each in $d$ and $a$. The default network on the Train
page differs in its sizes and in how it embeds a column."""


def _load(job: Job) -> tuple[LayerPass, list[str]]:
    return job.result, list(job.run.spec.columns)


def show() -> None:
    if not (loaded := when_trained("lesson_layers", _load)):
        return
    row, columns = loaded
    with frame.control() as result:
        part = PARTS[frame.pick("Follow one row through step 1", PARTS, 2, "part")]
    frame.conclude(result, layers_sentence(row, part))
    alt = "The whole network, and the values inside the chosen part of its first step"
    show_chart(layers_figure(row, columns, part, is_narrow()), key="picture_transformer", alt=alt)
    frame.explain(_INTRO, _TRY, _ARITHMETIC)
