<?php
// A job is its id. To try things out, "ID:wait" lasts until something is pushed to the list "go", and "ID:hang"
// never ends the first time. Each finished id is appended to the list "done".

final class Job
{
    public function __construct(public string $id, public string $kind = 'plain')
    {
    }
}

final class JobHandler
{
    public function __construct(private Redis $redis)
    {
    }

    public function __invoke(Job $job): void
    {
        echo "run ", getenv('RUNAGAIN_RUN'), " took job $job->id\n";
        if ($job->kind === 'wait') {
            while (!$this->redis->blPop(['go'], 1));
        }
        if ($job->kind === 'hang' && $this->redis->sAdd('hung', $job->id)) {
            while (true) {
                sleep(60);
            }
        }
        $this->redis->rPush('done', $job->id);
    }
}
