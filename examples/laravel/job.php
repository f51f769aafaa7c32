<?php
// A job is its id. To try things out, "ID:wait" lasts until something is pushed to the list "go", "ID:slow" outlasts
// --timeout, "ID:hang" blocks where --timeout cannot reach it, and "ID:leak" keeps more than --memory allows.
// Each finished id is appended to the list "done".

use Illuminate\Contracts\Queue\ShouldQueue;
use Illuminate\Support\Facades\Redis;

final class Job implements ShouldQueue
{
    use Illuminate\Bus\Queueable;

    private static string $leaked;

    public function __construct(public string $id, public string $kind = 'plain')
    {
    }

    public function handle(): void
    {
        echo 'run ', getenv('RUNAGAIN_RUN'), " took job $this->id\n";
        if ($this->kind === 'wait') {
            while (!Redis::blpop(['go'], 1));
        } elseif ($this->kind === 'slow') {
            sleep(3600);
        } elseif ($this->kind === 'hang') {
            [$ours, $silentPeer] = stream_socket_pair(STREAM_PF_UNIX, STREAM_SOCK_STREAM, 0);
            stream_set_timeout($ours, 3600);
            fread($ours, 1);
        } elseif ($this->kind === 'leak') {
            self::$leaked = str_repeat('x', 130 * 1024 * 1024);
        }
        Redis::rpush('done', $this->id);
    }
}
