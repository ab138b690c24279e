package main

import (
	"flag"
	"math/rand/v2"
)

var (
	full = flag.Bool("full", false, "try every long script, agent and crash, and crowds of sixteen")
	seed = flag.Uint64("seed", 1, "without -full, picks the long scripts, agents and crashes to try")
)

// share gives the n cases that the seed picks, or all of them with -full.
func share[T any](all []T, n int) []T {
	if *full {
		return all
	}
	rand.New(rand.NewPCG(*seed, 0)).Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
	return all[:n]
}
