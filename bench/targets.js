// Holds runagain's figures against its targets. Each is a ratio to a peer, in the same figure unless another is named.
const atMost = (most, figure, base, baseFigure = figure) => ({ figure, base, baseFigure, most });
const atLeast = (least, figure, base) => ({ figure, base, baseFigure: figure, least });

const TARGETS = [
  atMost(0.9, 'gap, median (ms)', 'bash loop'),
  atMost(1, 'gap, p99 (ms)', 'bash loop'),
  atMost(1.3, 'start (ms)', 'empty Node'),
  atMost(1.2, 'idle memory (MB)', 'empty Node'),
  atMost(2.5, '1 GiB of output (s)', 'direct'),
  atMost(2.5, '1 GiB from head -c (s)', 'direct'),
  atMost(1.5, 'after 20,000 restarts: memory (MB)', 'empty Node', 'idle memory (MB)'),
  atMost(1.5, 'after 200,000 restarts: memory (MB)', 'empty Node', 'idle memory (MB)'),
  atMost(1.5, '8 instances: gap, median (ms)', 'bash loop'),
  atLeast(0.97, '8 instances: Redis jobs a second', 'bash loop'),
  atLeast(10, '8 instances: Redis jobs a second', 'supervisord'),
  atMost(0.5, '8 instances: private memory (MB)', 'supervisord'),
  atMost(0.5, '8 instances: private memory after restarts (MB)', 'supervisord'),
  atMost(1, '64 instances: private memory (MB)', 'supervisord'),
  atMost(1, '64 instances: private memory after restarts (MB)', 'supervisord'),
  atMost(0.333, '64 instances: until all have started (ms)', 'supervisord'),
  atMost(1, '256 instances: idle wake-ups a second', 'runagain', '8 instances: idle wake-ups a second'),
  atMost(1.1, '256 instances: CPU for a restart (ms)', 'runagain', '8 instances: CPU for a restart (ms)'),
];

/** A line for each target whose two figures were measured. */
export function verdicts(rows) {
  const valueOf = (figure, subject) => rows.find((row) => row[0] === figure && row[1] === subject)?.[2];
  return TARGETS.flatMap(({ figure, base, baseFigure, most = Infinity, least = 0 }) => {
    const [ours, theirs] = [valueOf(figure, 'runagain'), valueOf(baseFigure, base)];
    if (ours === undefined || theirs === undefined) return [];
    const ratio = ours === theirs ? 1 : ours / theirs;
    const against = base === 'runagain' ? baseFigure : base;
    const target = least > 0 ? `at least ${least}` : `at most ${most}`;
    return `${figure}: ${ratio.toFixed(2)} x ${against}, target ${target}: ${ratio <= most && ratio >= least ? 'met' : 'MISSED'}`;
  });
}
