"""Summary: what do I tell my manager?"""

from tabnet_core.display.page.current import require_run
from tabnet_core.display.page.waiting import wait_for
from tabnet_core.features.summary.page.topics import show_summary
from tabnet_core.features.train import train

run = require_run()
if wait_for(run.job(train)):
    show_summary(run)
