<?php
// Takes jobs from a Redis list, and exits 0 after JOBS_PER_RUN of them:
//
//   runagain -- php consumer.php
//   redis-cli rpush jobs 1 2 3
//
// A job is its id. To try things out, "ID:wait" lasts until something is pushed to the list "go", and "ID:crash"
// kills the process once the job is done. Each finished id is appended to the list "done".

$host = getenv('REDIS_HOST') ?: '127.0.0.1';
$port = (int) (getenv('REDIS_PORT') ?: 6379);
$queue = getenv('QUEUE') ?: 'jobs';
$jobsPerRun = (int) (getenv('JOBS_PER_RUN') ?: 100);

// SIGTERM only sets a flag, which is read between jobs.
$stopping = false;
pcntl_async_signals(true);
pcntl_signal(SIGTERM, function () use (&$stopping) {
    $stopping = true;
});

$redis = new Redis();
$redis->connect($host, str_starts_with($host, '/') ? 0 : $port);

$finished = 0;
while ($finished < $jobsPerRun && !$stopping) {
    // Waits a second at most, so that an idle consumer notices a stop.
    $popped = $redis->blPop([$queue], 1);
    if (!$popped) {
        continue;
    }
    [$id, $kind] = explode(':', $popped[1]) + [1 => 'plain'];

    if ($kind === 'wait') {
        echo "working on $id\n";
        while (!$redis->blPop(['go'], 1));
    }
    $redis->rPush('done', $id);
    $finished++;

    if ($kind === 'crash') {
        throw new RuntimeException("crashed after job $id");
    }
}
echo "finished $finished jobs\n";
