package decide

// The tests are in package decide_test, since they also give commands, and package steer imports this one.

const MostSteps = mostSteps

var CountStep = countStep
