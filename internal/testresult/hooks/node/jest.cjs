// A reporter for Jest. It runs in the main process, whatever the number of workers.
const report = require('./report.cjs');

module.exports = class Reporter {
  static install() {
    report.start('jest');
    report.hideFromChildren();
    const hasOwn = process.argv.some((argument) => argument.startsWith('--reporters'));
    report.addOptions(...(hasOwn ? [] : ['--reporters=default']), `--reporters=${__filename}`);
  }

  onTestResult(_test, file) {
    if (file.testExecError && file.testResults.length === 0 && !ranButHadNoTests(file.testExecError)) {
      report.add('unloadable');
    } else if (file.testExecError && file.testResults.length > 0) {
      report.add('fixture failed');
    }
    for (const test of file.testResults) {
      const shows = test.status === 'failed' || (test.status === 'passed' && !test.failing);
      report.add(shows ? test.status : 'skipped', [...test.ancestorTitles, test.title], file.testFilePath);
    }
  }
};

// Jest gives these errors no code.
function ranButHadNoTests(error) {
  return /must contain at least one test|Jest worker encountered/.test(error.message);
}
