// Every Node process loads this. It picks the hook for the program that is starting.
if (process.env.LOOPBEAT_TEST_REPORTS) {
  require('./node-test.cjs');
}
