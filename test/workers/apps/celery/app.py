"""A Celery app with no settings but CELERY_BROKER_URL. ../../cell.js describes its jobs."""

import os
import sys
import time

from celery import Celery

app = Celery("app")


def note(line):
    with open("jobs", "a") as jobs:
        jobs.write(f"{line}\n")


@app.task(name="job")
def job(number, kind="plain"):
    note(f"took {number}")
    while kind == "slow" or (kind == "wait" and not os.path.exists("go")):
        time.sleep(0.01)
    if kind == "last":
        app.control.shutdown()
    note(f"done {number}")


if __name__ == "__main__":
    for each in sys.argv[1:]:
        job.apply_async(each.split(":"), time_limit=1 if each.endswith(":slow") else None)
