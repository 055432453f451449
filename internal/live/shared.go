package live

import (
	"context"
	"sync"
	"sync/atomic"

	"go.opentelemetry.io/collector/component"
)

// Shared hands out one component for all the pipelines that name it, so that logs are read once.
// The Collector creates a component for each signal, with the same config. The zero value is ready to use.
type Shared[T component.Component] struct {
	mu        sync.Mutex
	instances map[component.Config]*Instance[T]
}

// Instance starts and stops its component once, however many pipelines ask.
type Instance[T component.Component] struct {
	Component T
	// unstarted counts the pipelines that have asked for it, and not yet started it.
	unstarted atomic.Int64
	stop      sync.Once
	forget    func()
}

// Get returns the instance of a config, which must be a pointer, and creates it if there is none.
func (s *Shared[T]) Get(config component.Config, create func() (T, error)) (*Instance[T], error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if known := s.instances[config]; known != nil {
		known.unstarted.Add(1)
		return known, nil
	}
	created, err := create()
	if err != nil {
		return nil, err
	}
	if s.instances == nil {
		s.instances = map[component.Config]*Instance[T]{}
	}
	s.instances[config] = &Instance[T]{Component: created, forget: func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.instances, config)
	}}
	s.instances[config].unstarted.Add(1)
	return s.instances[config], nil
}

// IsFirst reports whether only one pipeline has asked for the instance so far.
func (i *Instance[T]) IsFirst() bool { return i.unstarted.Load() == 1 }

// Start starts the component at the last pipeline's call. Only then have the
// exporters of every signal started, and what comes from storage may be sent at once.
func (i *Instance[T]) Start(ctx context.Context, host component.Host) error {
	waitingFor := i.unstarted.Add(-1)
	if waitingFor != 0 {
		return nil
	}
	return i.Component.Start(ctx, host)
}

// Shutdown stops the component at the first call, when no exporter has stopped yet.
func (i *Instance[T]) Shutdown(ctx context.Context) (err error) {
	i.stop.Do(func() {
		err = i.Component.Shutdown(ctx)
		i.forget()
	})
	return err
}
