# A Sidekiq app with no settings. ../../cell.js describes its jobs.
require "sidekiq"
require "timeout"

def note(line) = File.write("jobs", "#{line}\n", mode: "a")

class Job
  include Sidekiq::Worker

  def perform(id, kind = "plain")
    note "took #{id}"
    sleep 0.01 while kind == "wait" && !File.exist?("go")
    sleep kind.to_i
    # Sidekiq has no time limit for a job, so a job sets its own.
    Timeout.timeout(1) { sleep } if kind == "slow"
    # As the gems do that watch Sidekiq's memory.
    Process.kill("TERM", Process.pid) if kind == "last"
    note "done #{id}"
  end
end

Sidekiq.configure_server do |config|
  config.on(:shutdown) { note "signalled #{Process.pid}" if Sidekiq::Processor::WORKER_STATE.size > 0 }
end

ARGV.each { |job| Job.perform_async(*job.split(":")) } if $PROGRAM_NAME == __FILE__
