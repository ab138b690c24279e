// Package testrig runs the image and both actions as a runner would. Its tests need the build tag image,
// and what .ci/image prepares.
package testrig
