// A reporter for Vitest. It runs in the main process, whatever the number of workers.
const report = globalThis[Symbol.for('loopbeat.report')];

function addTasks(file, suite, titles) {
  if (suite.tasks.length > 0 && suite.result?.errors?.length > 0) report.add('fixture failed');
  for (const task of suite.tasks) {
    if (task.tasks) {
      addTasks(file, task, [...titles, task.name]);
    } else {
      const status = { pass: task.fails ? 'skipped' : 'passed', fail: 'failed' }[task.result?.state] ?? 'skipped';
      report.add(status, [...titles, task.name], file.filepath);
    }
  }
}

// Vitest gives these errors no code.
const ranButHadNoTests = (error) => /No test suite found|process\.exit unexpectedly called/.test(error.message);

export default class Reporter {
  // Vitest 3 calls both of these methods, earlier versions only the second, and later ones only the first.
  onTestRunEnd(modules) {
    this.onFinished(modules.map((module) => module.task));
  }

  onFinished(files = []) {
    if (this.finished) return;
    this.finished = true;
    for (const file of files) {
      const errors = file.result?.errors ?? [];
      if (file.tasks.length === 0 && !errors.every(ranButHadNoTests)) report.add('unloadable');
      addTasks(file, file, []);
    }
  }
}
