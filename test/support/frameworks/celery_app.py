"""Celery. test/support/frameworks.js describes the arguments. With EARLY, tasks are acknowledged as by default.
With ROUTED, priorities and routing keys are as in Celery's routing guide."""

import os
import sys
import time

from celery import Celery
from kombu import Exchange, Queue

app = Celery("celery_app", broker=os.environ.get("BROKER") or f"redis+socket://{os.environ['SOCKET']}")
app.conf.broker_transport_options = {"global_keyprefix": os.environ["PREFIX"]}
app.conf.task_acks_late = "EARLY" not in os.environ
app.conf.worker_prefetch_multiplier = 1
app.conf.timezone = "America/St_Johns"
if "ROUTED" in os.environ:
    app.conf.broker_transport_options.update(priority_steps=list(range(10)), sep=":", queue_order_strategy="priority")
    app.conf.task_queues = [Queue(name, Exchange("tasks", "topic"), f"{name}.#") for name in ("mail", "sms")]
    # Without these, Celery loses a task that it retries.
    app.conf.update(task_default_queue="mail", task_default_exchange="tasks", task_default_exchange_type="topic")


@app.task(name="job", bind=True)
def job(self, kind):
    print(f"took {kind}", file=sys.__stdout__, flush=True)
    while kind == "wait" and not os.path.exists("go"):
        time.sleep(0.01)
    if kind == "retry":
        raise self.retry(countdown=1800)


if __name__ == "__main__":
    for argument in sys.argv[2:]:
        queue, kind, delay, *_ = f"{argument}:0".split(":")
        route = {"routing_key": f"{queue}.send"} if "ROUTED" in os.environ else {}
        priority = 5 if kind == "ranked" else 0
        job.apply_async([kind], queue=queue, countdown=int(delay) or None, priority=priority, **route)
    if sys.argv[1] == "work":
        app.worker_main(["worker", "-Q", "mail", "-c", "1", "--without-mingle", "--without-gossip"])
