"""Masks: which columns did each step open, for which rows?"""

from tabnet_core.display.page.current import require_subject
from tabnet_core.display.page.waiting import wait_for
from tabnet_core.features.masks import collect_masks
from tabnet_core.features.masks.page import show_masks

subject = require_subject()
if wait_for(subject.run.job(collect_masks)):
    show_masks(subject)
