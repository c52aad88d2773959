"""Masks: which columns did each step look at, for which rows?"""

from tabnet_core.charts.masks.heatmaps import mask_heatmaps
from tabnet_core.evaluation.masks.sentences import masks_basis, masks_headline
from tabnet_core.runs.stages.masks import read_masks
from tabnet_core.ui.current import require_run
from tabnet_core.ui.figures import show_chart
from tabnet_core.ui.loading import load_result, load_table
from tabnet_core.ui.text import headline
from tabnet_core.ui.waiting import wait_for

run = require_run()
if wait_for(run.job("masks")):
    view = read_masks(run, load_table(run), load_result)
    headline(masks_headline(view), masks_basis(view))
    show_chart(mask_heatmaps(view), key="masks", alt="The aggregate mask and each step's mask.")
