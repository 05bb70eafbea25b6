package server

import (
	"os"
	"runtime"
)

// TuneScheduler gives the process spare processors, unless GOMAXPROCS is set, and returns how many connections may
// then keep one while they wait. Package socket says why that pays.
func TuneScheduler() (lanes int) {
	cores := runtime.GOMAXPROCS(0)
	// Under a CPU quota, more processors could use it up early and leave the process throttled.
	if runtime.GOOS != "linux" || os.Getenv("GOMAXPROCS") != "" || cores < runtime.NumCPU() {
		return cores / 2
	}
	const mostLanes = 8
	lanes = min(cores, mostLanes)
	runtime.GOMAXPROCS(cores + lanes)
	return lanes
}
