package main

import (
	"os"

	"golang.org/x/sys/windows"
)

// takesEscapes asks the console to obey escape sequences, which it does not by default.
func takesEscapes(file *os.File) bool {
	var mode uint32
	console := windows.Handle(file.Fd())
	if windows.GetConsoleMode(console, &mode) != nil {
		return false
	}
	return windows.SetConsoleMode(console, mode|windows.ENABLE_VIRTUAL_TERMINAL_PROCESSING) == nil
}
