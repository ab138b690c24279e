package testresult

import "github.com/loopbeat/loopbeat/internal/lazy"

// phpSettings adds a folder of ini files to PHP's. An empty entry of the list stands for PHP's own folder.
func phpSettings(hooks string, getenv func(string) string) []setting {
	folders := getenv("PHP_INI_SCAN_DIR") + ":" + hooks + "/php"
	return []setting{
		{variable: "PHP_INI_SCAN_DIR", value: folders},
		{variable: "LOOPBEAT_PHP_HOOK", value: hooks + "/php/prepend.php"},
	}
}

// PHPUnit loads every test file before it starts its report.
var phpSigns = []sign{{
	line: lazy.Regexp(`^(?:PHP )?(?:Parse|Fatal) error: +(?:syntax error|Uncaught )|` +
		`^An error occurred inside PHPUnit`),
	ifStarted:     phpunit,
	didNotCompile: true,
}}
