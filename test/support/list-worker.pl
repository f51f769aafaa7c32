#!/usr/bin/perl
# A worker that starts in milliseconds and blocks on a Redis list: list-worker.pl SOCKET QUEUE. A job is "ID:SECONDS".
# The job in hand stays in the list QUEUE:INSTANCE, so it outlasts a restart of Redis. Each step is a line of `events`.
# While it has a job, the file busy-QUEUE-INSTANCE exists.
use strict;
use Time::HiRes ();

# Loading Socket.pm would double the time to start.
my ($AF_UNIX, $SOCK_STREAM) = (1, 1);
sub now { Time::HiRes::time() }

my ($path, $queue) = @ARGV;
my $held = "$queue:$ENV{RUNAGAIN_INSTANCE}";
my $busy = "busy-$queue-$ENV{RUNAGAIN_INSTANCE}";
my ($redis, $stopping);
$SIG{TERM} = sub { $stopping = 1 };
$SIG{PIPE} = 'IGNORE';
open my $events, '>>', 'events' or die "events: $!";

sub note { syswrite $events, join(' ', @_, $$, now() * 1000) . "\n" }

# The reply's text, '' if it has none, and undef if Redis is away.
sub try_call {
    if (!$redis) {
        socket $redis, $AF_UNIX, $SOCK_STREAM, 0;
        connect $redis, pack('S Z108', $AF_UNIX, $path) or return $redis = undef;
    }
    syswrite $redis, "@_\r\n";
    my $reply = <$redis>;
    return $redis = undef if !defined $reply || $reply =~ /^-/;
    return $reply =~ /^\$\d/ ? <$redis> =~ s/\r\n//r : '';
}

sub call {
    my $reply;
    Time::HiRes::sleep(0.05) until defined($reply = try_call(@_));
    return $reply;
}

until ($stopping) {
    # A job may have been moved although its reply was lost.
    my $job = try_call('BLMOVE', $queue, $held, 'LEFT', 'RIGHT', 0.2) // call('LINDEX', $held, 0) or next;
    open my $mark, '>', $busy or die "$busy: $!";
    my ($id, $seconds) = split /:/, $job;
    note 'took', $id;
    my $end = now() + $seconds;
    for (my $left = $seconds; $left > 0; $left = $end - now()) { Time::HiRes::sleep($left) }
    note 'done', $id;
    call('DEL', $held);
    unlink $busy;
}
