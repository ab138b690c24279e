package main

import "context"

// auditSpine judges a target that is plainly of the dotloop or the root layout. The target is as typed: see place.
func (c *cli) auditSpine(_ context.Context, _, _ string, _ bool) (handled bool, err error) {
	return false, nil
}
