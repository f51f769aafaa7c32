<?php
// Symfony Messenger's own consumer on Redis, wired without the framework, from Debian's php-symfony-* packages:
//
//   php console.php send 1 2 3
//   runagain --heartbeat-file /tmp/heartbeat -- php console.php messenger:consume async --limit=100
//
// Variables: REDIS_HOST (a host name or a Unix socket's path), REDIS_PORT, HEARTBEAT_FILE.

use Psr\Container\ContainerInterface;
use Symfony\Component\Console\Application;
use Symfony\Component\Console\Input\InputArgument;
use Symfony\Component\Console\Input\InputInterface;
use Symfony\Component\EventDispatcher\EventDispatcher;
use Symfony\Component\Messenger\Bridge\Redis\Transport\Connection;
use Symfony\Component\Messenger\Bridge\Redis\Transport\RedisTransport;
use Symfony\Component\Messenger\Command\ConsumeMessagesCommand;
use Symfony\Component\Messenger\Envelope;
use Symfony\Component\Messenger\Event\WorkerRunningEvent;
use Symfony\Component\Messenger\EventListener\DispatchPcntlSignalListener;
use Symfony\Component\Messenger\EventListener\StopWorkerOnSigtermSignalListener;
use Symfony\Component\Messenger\Handler\HandlersLocator;
use Symfony\Component\Messenger\MessageBus;
use Symfony\Component\Messenger\Middleware\HandleMessageMiddleware;
use Symfony\Component\Messenger\RoutableMessageBus;
use Symfony\Contracts\Service\ServiceLocatorTrait;

require 'Symfony/Component/Console/autoload.php';
require 'Symfony/Component/EventDispatcher/autoload.php';
require 'Symfony/Component/Messenger/autoload.php';
require __DIR__ . '/job.php';

$host = getenv('REDIS_HOST') ?: '127.0.0.1';
$port = str_starts_with($host, '/') ? 0 : (int) (getenv('REDIS_PORT') ?: 6379);
// In a pool, each instance needs a consumer name and a heartbeat file of its own.
$instance = getenv('RUNAGAIN_INSTANCE');
$suffix = $instance === false ? '' : "-$instance";
$options = ['delete_after_ack' => true, 'consumer' => gethostname() . $suffix];
$transport = new RedisTransport(new Connection($options, ['host' => $host, 'port' => $port]));
$redis = new Redis();
$redis->connect($host, $port);

$events = new EventDispatcher();
// The framework registers these two by itself.
$events->addSubscriber(new StopWorkerOnSigtermSignalListener());
$events->addSubscriber(new DispatchPcntlSignalListener());
// The heartbeat: this event comes after each message, and after each poll that found none.
$events->addListener(WorkerRunningEvent::class, fn () => touch((getenv('HEARTBEAT_FILE') ?: '/tmp/heartbeat') . $suffix));

$services = new class (['async' => fn () => $transport]) implements ContainerInterface {
    use ServiceLocatorTrait;
};
$bus = new MessageBus([new HandleMessageMiddleware(new HandlersLocator([Job::class => [new JobHandler($redis)]]))]);

$console = new Application();
$console->add(new ConsumeMessagesCommand(new RoutableMessageBus($services, $bus), $services, $events));
$console->register('send')
    ->addArgument('jobs', InputArgument::IS_ARRAY)
    ->setCode(function (InputInterface $input) use ($transport) {
        foreach ($input->getArgument('jobs') as $job) {
            $transport->send(new Envelope(new Job(...explode(':', $job))));
        }
    });
$console->run();
