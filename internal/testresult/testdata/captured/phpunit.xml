<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="tests" tests="7" assertions="5" errors="1" warnings="0" failures="1" skipped="1" time="0.112073">
    <testsuite name="CalcTest" file="tests/CalcTest.php" tests="7" assertions="5" errors="1" warnings="0" failures="1" skipped="1" time="0.112073">
      <testcase name="testPasses" class="CalcTest" classname="CalcTest" file="tests/CalcTest.php" line="5" assertions="1" time="0.002729"/>
      <testcase name="testFails" class="CalcTest" classname="CalcTest" file="tests/CalcTest.php" line="6" assertions="1" time="0.000427">
        <failure type="PHPUnit\Framework\AssertionFailedError">CalcTest::testFails
tests/CalcTest.php:6</failure>
      </testcase>
      <testcase name="testSkips" class="CalcTest" classname="CalcTest" file="tests/CalcTest.php" line="7" assertions="0" time="0.003658">
        <skipped/>
      </testcase>
      <testcase name="testWithoutAssertion" class="CalcTest" classname="CalcTest" file="tests/CalcTest.php" line="8" assertions="0" time="0.000021">
        <error type="PHPUnit\Framework\RiskyTestError">CalcTest::testWithoutAssertion
This test did not perform any assertions

tests/CalcTest.php:8</error>
      </testcase>
      <testcase name="testNested" class="CalcTest" classname="CalcTest" file="tests/CalcTest.php" line="9" assertions="1" time="0.103337"/>
      <testsuite name="CalcTest::testCases" tests="2" assertions="2" errors="0" warnings="0" failures="0" skipped="0" time="0.001902">
        <testcase name="testCases with data set &quot;one&quot;" class="CalcTest" classname="CalcTest" file="tests/CalcTest.php" line="12" assertions="1" time="0.001887"/>
        <testcase name="testCases with data set #0" class="CalcTest" classname="CalcTest" file="tests/CalcTest.php" line="12" assertions="1" time="0.000014"/>
      </testsuite>
    </testsuite>
  </testsuite>
</testsuites>
