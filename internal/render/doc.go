// Package render turns records into text for a terminal, a log or GitHub. It escapes through package safetext.
package render
