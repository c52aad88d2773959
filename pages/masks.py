"""Masks: which columns did each step look at, for which rows?"""

from tabnet_core.ui.current import require_run
from tabnet_core.ui.masks.clicks import open_clicked_row
from tabnet_core.ui.masks.explorer import show_explorer
from tabnet_core.ui.masks.sections import show_sections
from tabnet_core.ui.waiting import wait_for

run = require_run()
if wait_for(run.job("masks")):
    view, columns = show_explorer(run)
    open_clicked_row("masks", "groups")
    if len(view):
        show_sections(run, view, columns)
