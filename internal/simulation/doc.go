// Package simulation holds the whole engine to PostgreSQL's answers, on the histories of package sqlgen. It has only
// tests.
//
// After every step each query is read three ways: from its entry, by the executor, and from the patches of a
// subscription. A long run is
//
//	go test ./internal/simulation -run Generated -v -timeout 0 -seed 1000 -histories 2500
//
// A failure is shrunk and written as a script, which is replayed from then on if it is put in testdata/cases.
package simulation
