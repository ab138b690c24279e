// The report of one process. Tests may replace functions with fakes, so the real ones are kept here.
const { openSync, writeSync } = require('fs');
const { stringify } = JSON;

const folder = process.env.LOOPBEAT_TEST_REPORTS;
let file;

// Says that a runner has started.
exports.start = (runner) => {
  file ??= openSync(`${folder}/${runner}.${process.pid}-${process.hrtime.bigint()}`, 'a');
};

exports.started = () => file !== undefined;

// Keeps the runner's workers, and any runner that a test starts, from writing reports.
exports.hideFromChildren = () => {
  delete process.env.LOOPBEAT_TEST_REPORTS;
};

// titles names the test's suites, and then the test.
exports.add = (status, titles = [], path = '') => {
  const name = titles.join(' > ').slice(0, 4000);
  writeSync(file, stringify({ status, name, file: path }) + '\n');
};

// Adds options to the program's own. They go last, since one that takes a list would swallow a file's name.
exports.addOptions = (...options) => {
  const end = process.argv.indexOf('--');
  process.argv.splice(end < 0 ? process.argv.length : end, 0, ...options);
};
