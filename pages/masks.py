"""Masks: which columns did each step look at, for which rows?"""

from tabnet_core.display.page.current import require_run
from tabnet_core.display.page.waiting import wait_for
from tabnet_core.features.masks.page.clicks import open_clicked_row
from tabnet_core.features.masks.page.explorer import show_explorer
from tabnet_core.features.masks.page.sections import show_sections
from tabnet_core.features.masks.stages import collect_masks

run = require_run()
if wait_for(run.job(collect_masks)):
    view = show_explorer(run)
    if len(view):
        show_sections(run, view)
    open_clicked_row()
