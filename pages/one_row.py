"""One row: why this prediction, and what if a value changed?"""

from tabnet_core.display.page.current import require_subject
from tabnet_core.display.page.waiting import wait_for
from tabnet_core.features.masks import collect_masks
from tabnet_core.features.one_row.page import show_row

subject = require_subject()
if wait_for(subject.run.job(collect_masks)):
    show_row(subject)
