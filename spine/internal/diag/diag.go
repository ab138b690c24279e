// Package diag holds the places and problems that the readers of spine files report.
package diag

import "fmt"

// Place is a line of a file.
type Place struct {
	File string
	Line int
}

// At gives the place of a line.
func At(file string, line int) Place { return Place{File: file, Line: line} }

func (p Place) String() string { return fmt.Sprintf("%s:%d", p.File, p.Line) }

// Problem is something wrong at a place. Package spine turns it into its own Problem.
type Problem struct {
	Place
	IsError bool // it stops a beat
	Code    string
	Message string
}

// Error gives a problem that stops a beat.
func Error(file string, line int, code, message string) Problem {
	return Problem{Place: At(file, line), IsError: true, Code: code, Message: message}
}

// Warning gives a problem that is only shown.
func Warning(file string, line int, code, message string) Problem {
	return Problem{Place: At(file, line), Code: code, Message: message}
}
