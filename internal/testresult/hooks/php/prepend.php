<?php
// Every PHP process runs this first. It has PHPUnit write JUnit XML.
(static function () {
    $folder = getenv('LOOPBEAT_TEST_REPORTS');
    $arguments = $_SERVER['argv'] ?? [''];
    $isPHPUnit = preg_match('/^phpunit([-\d.]*\.phar)?$/', basename($arguments[0]));
    if (!$folder || !$isPHPUnit || preg_grep('/^--(version|help|list-|check-version|atleast-version)/', $arguments)) {
        return;
    }
    putenv('LOOPBEAT_TEST_REPORTS');
    unset($_SERVER['LOOPBEAT_TEST_REPORTS'], $_ENV['LOOPBEAT_TEST_REPORTS']);
    $report = $folder . '/phpunit.' . bin2hex(random_bytes(8));
    touch($report);

    // PHPUnit writes one such file. If the command names its own, that is copied.
    $own = null;
    foreach ($arguments as $i => $argument) {
        if ($argument === '--log-junit') {
            $own = $arguments[$i + 1] ?? null;
        } elseif (strpos($argument, '--log-junit=') === 0) {
            $own = substr($argument, strlen('--log-junit='));
        }
    }
    if ($own === null) {
        array_splice($arguments, 1, 0, ['--log-junit', $report]);
        $_SERVER['argv'] = $GLOBALS['argv'] = $arguments;
        $_SERVER['argc'] = $GLOBALS['argc'] = count($arguments);
        return;
    }
    $own = $own[0] === '/' ? $own : getcwd() . '/' . $own;
    @unlink($own); // an earlier run's
    register_shutdown_function(static function () use ($own, $report) {
        @copy($own, $report);
    });
})();
