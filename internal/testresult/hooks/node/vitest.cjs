// Adds vitest-reporter.mjs to Vitest's reporters.
const report = require('./report.cjs');

exports.install = () => {
  if (['list', 'bench', 'init'].includes(process.argv[2])) return;
  report.start('vitest');
  report.hideFromChildren();
  globalThis[Symbol.for('loopbeat.report')] = report; // Vitest loads a reporter with a module system of its own
  const hasOwn = process.argv.some((argument) => /^--reporters?(=|$)/.test(argument));
  report.addOptions(...(hasOwn ? [] : ['--reporter=default']), `--reporter=${__dirname}/vitest-reporter.mjs`);
};
