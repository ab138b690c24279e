// Every Node process loads this. It picks the hook for the program that is starting.
const fs = require('fs');
const path = require('path');

const HOOKS = [
  [/\/jest(-cli)?\/bin\/jest(\.js)?$/, './jest.cjs'],
  [/\/vitest\/vitest\.mjs$/, './vitest.cjs'],
  [/\/mocha\/(bin\/_?mocha(\.js)?|lib\/cli\/cli\.js)$/, './mocha.cjs'],
];
const RUNS_NO_TEST = ['--version', '--help', '--listTests', '--showConfig', '--clearCache'];

function program() {
  try {
    return require.resolve(process.argv[1]);
  } catch {
    return process.argv[1] ?? ''; // Yarn keeps programs in archives
  }
}

// The shim took itself off PATH, but npm's scripts still need it.
function restoreShim() {
  const shim = path.resolve(__dirname, '../../shims/node');
  if (process.env.PATH && fs.existsSync(shim)) process.env.PATH = `${shim}:${process.env.PATH}`;
}

if (process.env.LOOPBEAT_TEST_REPORTS) {
  const script = program();
  const hook = HOOKS.find(([pattern]) => pattern.test(script));
  if (!hook) {
    restoreShim();
    require('./node-test.cjs');
  } else if (!process.argv.some((argument) => RUNS_NO_TEST.includes(argument))) {
    require(hook[1]).install();
  }
}
