"""Errors: where does the model fail, and for whom?"""

from functools import partial

from tabnet_core.display.page.current import require_run
from tabnet_core.display.page.elements import show_tabs
from tabnet_core.display.page.waiting import wait_for
from tabnet_core.features.errors import find_errors
from tabnet_core.features.errors.page.groups import show_groups
from tabnet_core.features.errors.page.over_time import show_over_time
from tabnet_core.features.errors.page.segments import show_overview, show_segment

run = require_run()
if wait_for(run.job(find_errors)):
    result = run.job(find_errors).result
    show_overview(run, result)
    sections = {"Inside a segment": show_segment} if result.segments else {}
    sections["By group"] = show_groups
    if result.over_time:
        # An error that grows is the more urgent news, so its tab opens first.
        over_time = {"Over time": show_over_time}
        sections = over_time | sections if result.over_time.trend > 0 else sections | over_time
    show_tabs("section", {name: partial(show, run, result) for name, show in sections.items()})
