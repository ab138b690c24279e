// Listens to Mocha's runner. Mocha takes only one reporter, and that stays the command's own.
const { EventEmitter } = require('events');
const report = require('./report.cjs');

function listen(runner) {
  const reported = new Set(); // of titles, since a test that is retried is a copy
  const brokenSuites = [];
  const isChosen = (test) => runner.grepTotal({ eachTest: (visit) => visit(test) }) > 0;

  function add(status, test) {
    reported.add(test.titlePath().join());
    report.add(status, test.titlePath(), test.file);
  }

  // A test that a failing hook kept from running has failed, as it has in Jest.
  function addIfBlocked(test) {
    const isBlocked = !reported.has(test.titlePath().join()) && isChosen(test);
    if (isBlocked) add(test.isPending() ? 'skipped' : 'failed', test);
  }

  runner.on('pass', (test) => add('passed', test));
  runner.on('pending', (test) => add('skipped', test));
  runner.on('fail', (failed) => {
    if (failed.type !== 'hook') return add('failed', failed);
    report.add('fixture failed');
    // With --parallel, a suite arrives without its tests.
    if (failed.parent?.eachTest) brokenSuites.push(failed.parent);
  });
  runner.on('end', () => brokenSuites.forEach((suite) => suite.eachTest(addIfBlocked)));
}

// Only the first runner counts: a later one is a test's. Before it starts, Mocha may move to a child process.
exports.install = () => {
  report.start('mocha');
  const { emit } = EventEmitter.prototype;
  let found = false;
  EventEmitter.prototype.emit = function (type, ...data) {
    if (!found && type === 'start' && this.suite?.root) {
      found = true;
      report.hideFromChildren();
      listen(this);
    }
    return emit.call(this, type, ...data);
  };
};
