package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	// leastGarbage piles up between two collections. Less means more of them, and more means fresh pages, which cost as much.
	leastGarbage = 32 << 20
	// memoryLimit leaves room, within the promised 256 MiB, for the program's own pages.
	memoryLimit = 200 << 20
)

// tuneGC suits the garbage collector to a conversion, which makes much and keeps little. The user's own settings win.
func tuneGC() {
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(memoryLimit)
		paceGC([]metrics.Sample{{Name: "/gc/heap/live:bytes"}})
	}
}

// paceGC sets the percentage that gives leastGarbage, which the runtime has no setting for. It runs again after each collection.
func paceGC(live []metrics.Sample) {
	const smallestHeap = 4 << 20 // the runtime's own
	metrics.Read(live)
	debug.SetGCPercent(max(100, int(100*leastGarbage/max(live[0].Value.Uint64(), smallestHeap))))
	runtime.AddCleanup(new(*byte), paceGC, live)
}
