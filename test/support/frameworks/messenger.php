<?php
// Symfony Messenger on Redis. test/support/frameworks.js describes the arguments. With KEEP, handled entries stay.
// With DB_DATABASE, it is on Doctrine and SQLite.

use Psr\Container\ContainerInterface;
use Symfony\Component\EventDispatcher\EventDispatcher;
use Symfony\Component\Messenger\Bridge\Doctrine\Transport as OnDoctrine;
use Symfony\Component\Messenger\Bridge\Redis\Transport\Connection;
use Symfony\Component\Messenger\Bridge\Redis\Transport\RedisTransport;
use Symfony\Component\Messenger\Envelope;
use Symfony\Component\Messenger\EventListener;
use Symfony\Component\Messenger\Handler\HandlersLocator;
use Symfony\Component\Messenger\MessageBus;
use Symfony\Component\Messenger\Middleware\HandleMessageMiddleware;
use Symfony\Component\Messenger\Retry\MultiplierRetryStrategy;
use Symfony\Component\Messenger\Stamp\DelayStamp;
use Symfony\Component\Messenger\Transport\Serialization\PhpSerializer;
use Symfony\Component\Messenger\Transport\TransportInterface;
use Symfony\Component\Messenger\Worker;
use Symfony\Contracts\Service\ServiceLocatorTrait;

require 'Symfony/Component/EventDispatcher/autoload.php';
require 'Symfony/Component/Messenger/autoload.php';

final class Job
{
    public function __construct(public string $kind)
    {
    }
}

function handle(Job $job): void
{
    echo "took $job->kind\n";
    while ($job->kind === 'wait' && !file_exists('go')) {
        usleep(10000);
    }
    if ($job->kind === 'retry') {
        throw new RuntimeException('try again');
    }
}

function transport(string $stream): TransportInterface
{
    if (getenv('DB_DATABASE')) {
        require_once 'Doctrine/DBAL/autoload.php';
        $database = Doctrine\DBAL\DriverManager::getConnection(['driver' => 'pdo_sqlite', 'path' => getenv('DB_DATABASE')]);
        return new OnDoctrine\DoctrineTransport(new OnDoctrine\Connection(['queue_name' => $stream], $database), new PhpSerializer());
    }
    // Messenger reads nothing through a client that has a prefix, so a prefix can only be part of the stream's name.
    return new RedisTransport(new Connection(
        ['stream' => getenv('PREFIX') . $stream, 'delete_after_ack' => !getenv('KEEP'), 'consumer' => getenv('RUNAGAIN_INSTANCE') ?: '0'],
        ['host' => getenv('SOCKET'), 'port' => 0],
    ));
}

function locator(object $service): ContainerInterface
{
    return new class (['mail' => fn () => $service]) implements ContainerInterface {
        use ServiceLocatorTrait;
    };
}

foreach (array_slice($argv, 2) as $job) {
    [$queue, $kind, $delay] = explode(':', "$job:0");
    transport($queue)->send(new Envelope(new Job($kind), [new DelayStamp($delay * 1000)]));
}
if ($argv[1] === 'work') {
    $mail = transport('mail');
    $events = new EventDispatcher();
    $events->addSubscriber(new EventListener\StopWorkerOnSigtermSignalListener());
    $events->addSubscriber(new EventListener\DispatchPcntlSignalListener());
    $retries = locator(new MultiplierRetryStrategy(1, 1800_000));
    $events->addSubscriber(new EventListener\SendFailedMessageForRetryListener(locator($mail), $retries));
    $bus = new MessageBus([new HandleMessageMiddleware(new HandlersLocator([Job::class => ['handle']]))]);
    (new Worker(['mail' => $mail], $bus, $events))->run(['sleep' => 50_000]);
}
