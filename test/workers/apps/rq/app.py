"""An RQ app with no settings. ../../cell.js describes its jobs."""

import os
import sys
import time
from datetime import timedelta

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
        queue, words = Queue(connection=Redis()), each.split(":")
        if "later" in words:
            queue.enqueue_in(timedelta(seconds=1), "app.job", *words)
        else:
            queue.enqueue("app.job", *words, job_timeout=1 if "slow" in words else None)
