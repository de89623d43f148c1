// Package simulation has only tests. They run the pure packages through seeded histories against a
// model source, and check that each committed row or file was delivered or lies in a reported gap.
//
// The model agent knows nothing of how AME writes an instruction: it evaluates the SQL and the
// window that it is given. docs/coverage.md says what the model assumes of a source.
package simulation
