// Package testrig runs the image, both actions and the release as a runner would. The tests of the first two need
// the build tag image, and what .ci/image prepares.
package testrig
