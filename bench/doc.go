// Package bench holds benchmarks of whole workloads.
package bench
