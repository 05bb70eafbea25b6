package engine

import "syscall"

// yieldCore lets another thread run on this core, if one is waiting.
func yieldCore() { _, _, _ = syscall.RawSyscall(syscall.SYS_SCHED_YIELD, 0, 0, 0) }
