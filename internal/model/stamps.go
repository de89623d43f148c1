package model

// Stamps tell whether a system has changed. Each is random, because a counter
// could repeat after a restore from backup. Both are 0 for a system that never existed.
type Stamps struct {
	// Config changes with anything that a read of the system or its exports shows.
	Config int64
	// Runs changes whenever a waiting claim could find work sooner than it expects.
	Runs int64
}
