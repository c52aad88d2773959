"""Lesson: the feature transformer."""

from tabnet_core.features.learn.charts.layers import PARTS, layers_figure, layers_sentence
from tabnet_core.features.learn.page.frame import Lesson, Scene, pick
from tabnet_core.runs.job import Job

_ALT = "The whole network, and the values inside the chosen part of its first step"
_IDEA = """The masked columns go through a **feature transformer**: four GLU layers, in which one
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


def _scene(job: Job, narrow: bool) -> Scene:
    part = PARTS[pick("Follow one row through step 1", PARTS, 2)]
    figure = layers_figure(job.result, job.run.spec.columns, part, narrow)
    return Scene(layers_sentence(job.result, part), figure)


LESSON = Lesson(_scene, _ALT, _IDEA, _TRY, _ARITHMETIC, stage="lesson_layers")
