package converter

import "sync"

// crew is a few goroutines that take jobs in the order given. A goroutine for each job would have to grow its stack each time.
type crew struct {
	jobs    chan func()
	running sync.WaitGroup
}

func startCrew(size int) *crew {
	c := &crew{jobs: make(chan func(), size)}
	for range size {
		c.running.Go(func() {
			for job := range c.jobs {
				job()
			}
		})
	}
	return c
}

// finish waits for the jobs, and ends the goroutines.
func (c *crew) finish() {
	close(c.jobs)
	c.running.Wait()
}
