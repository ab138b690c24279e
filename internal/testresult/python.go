package testresult

// pythonSettings has Python load hooks/python/sitecustomize.py, which waits for pytest or unittest to be imported.
func pythonSettings(hooks string) []setting {
	programs := []string{"python", "python3", "pytest", "coverage", "uv", "poetry"}
	return []setting{{variable: "PYTHONPATH", value: hooks + "/python", separator: ":", programs: programs}}
}
