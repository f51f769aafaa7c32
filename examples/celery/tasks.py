"""A Celery app on Redis.

    python3 tasks.py 1 2 3
    runagain --overlap -- python3 -m celery -A tasks worker --hostname 'run-$(RUNAGAIN_RUN)@%h'

A job is its id. To try things out, "ID:wait" lasts until something is pushed to the list "go", and "ID:leak" keeps
300 MB. Each finished id is appended to the list "done".

Variables: REDIS_HOST (a host name or a Unix socket's path), and BROKER_URL for a broker other than that Redis.
"""

import os
import sys

from celery import Celery
from redis import Redis

host = os.environ.get("REDIS_HOST", "127.0.0.1")
is_socket = host.startswith("/")
redis_url = f"redis+socket://{host}" if is_socket else f"redis://{host}"
app = Celery("tasks", broker=os.environ.get("BROKER_URL", redis_url))
# The default from Celery 5.7. Two workers with one node name cannot then share a RabbitMQ.
app.conf.control_queue_exclusive = True
redis = Redis(unix_socket_path=host) if is_socket else Redis(host)
leaked = []


@app.task(name="work")
def work(job, kind="plain"):
    # Celery sends sys.stdout to its log.
    print(f"run {os.environ.get('RUNAGAIN_RUN')} took job {job}", file=sys.__stdout__, flush=True)
    if kind == "wait":
        redis.blpop("go")
    if kind == "leak":
        leaked.append(b"x" * 300_000_000)
    redis.rpush("done", job)


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        work.delay(*argument.split(":"))
