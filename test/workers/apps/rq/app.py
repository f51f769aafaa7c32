"""An RQ app with no settings. ../../cell.js describes its jobs."""

import os
import sys
import time

from redis import Redis
from rq import Queue


def note(line):
    with open("jobs", "a") as jobs:
        jobs.write(f"{line}\n")


def job(number, kind="plain"):
    note(f"took {number}")
    while kind == "slow" or (kind == "wait" and not os.path.exists("go")):
        time.sleep(0.01)
    note(f"done {number}")


if __name__ == "__main__":
    for each in sys.argv[1:]:
        Queue(connection=Redis()).enqueue("app.job", *each.split(":"), job_timeout=1 if each.endswith(":slow") else None)
