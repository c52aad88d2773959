"""Decide: whom do I act on, and what does that gain?"""

from tabnet_core.display.page.current import require_run
from tabnet_core.display.page.waiting import wait_for
from tabnet_core.features.decide.page.classes import show_classes
from tabnet_core.features.decide.page.numbers import show_numbers
from tabnet_core.features.decide.stages import score_rows

run = require_run()
job = run.job(score_rows)
if wait_for(job):
    show = show_classes if job.result.classes else show_numbers
    show(run, job.result)
