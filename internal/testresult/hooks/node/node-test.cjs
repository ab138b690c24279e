// Records node:test in the process that runs the tests. A reporter would clash with the command's own flags,
// so this listens to the stream that feeds the reporters.
const { EventEmitter } = require('events');
const { Readable } = require('stream');
const report = require('./report.cjs');

const script = process.argv[1] ?? '';
const flags = process.execArgv.join(' ');
const isChild = Boolean(process.env.NODE_TEST_CONTEXT);
const onlyStartsChildren = !isChild && process.execArgv.includes('--test') && !/test-isolation[= ]none/.test(flags);
const titles = [];
let sawTest = false;

function start() {
  report.start('node');
  report.hideFromChildren();
}

function record(type, test) {
  if (type === 'test:enqueue') {
    start();
    sawTest = true;
  } else if (type === 'test:start') {
    titles.length = test.nesting;
    titles.push(test.name);
  } else if (type === 'test:pass' || type === 'test:fail') {
    const skipped = Boolean(test.skip || test.todo) || test.skip === '' || test.todo === '';
    const isFile = test.name === test.file; // a child's own report, passed on by run()
    const isSuite = test.details?.type === 'suite';
    if (isSuite && test.details.error?.failureType === 'hookFailed') report.add('fixture failed');
    if (isFile || (isSuite && !skipped)) return;
    start();
    const status = skipped ? 'skipped' : type === 'test:pass' ? 'passed' : 'failed';
    const path = isChild ? script : (test.file ?? script).replace('file://', '');
    report.add(status, [...titles.slice(0, test.nesting), test.name], path);
  }
}

if (!onlyStartsChildren) {
  if (isChild) start();
  Object.defineProperty(Readable.prototype, 'emit', {
    configurable: true,
    writable: true,
    value(type, ...data) {
      if (typeof type === 'string' && type.startsWith('test:') && this.constructor.name === 'TestsStream') {
        record(type, data[0]);
      }
      return EventEmitter.prototype.emit.call(this, type, ...data);
    },
  });

  const isTestFile = () => isChild || process.moduleLoadList.includes('NativeModule test');
  process.on('uncaughtExceptionMonitor', () => {
    if (isTestFile() && !sawTest) {
      start();
      report.add('unloadable');
    }
  });
  process.on('exit', () => {
    if (isTestFile()) start();
  });
}
