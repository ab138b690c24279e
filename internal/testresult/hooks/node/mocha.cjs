// Listens to Mocha's runner. Mocha takes only one reporter, and that stays the command's own.
const { EventEmitter } = require('events');
const report = require('./report.cjs');

function listen(runner) {
  const add = (status) => (test) => report.add(status, test.titlePath(), test.file);
  runner.on('pass', add('passed'));
  runner.on('fail', add('failed'));
  runner.on('pending', add('skipped'));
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
