package converter

import (
	"context"
	"iter"

	"go.opentelemetry.io/collector/pdata/ptrace"
)

// Traces yields the traces in batches of whole trees, roughly in time order.
// An error is the last thing that it yields.
func (b *Batch) Traces(ctx context.Context) iter.Seq2[ptrace.Traces, error] {
	return written(ctx, b, ptrace.NewTraces(), func(r *renderer, f finished) (ptrace.Traces, error) { return r.traces(f), nil })
}

// Marshaled is Traces with each batch marshaled, which it does on every core.
// Call only one of the two. The bytes are valid until the next are asked for.
func (b *Batch) Marshaled(ctx context.Context, m ptrace.Marshaler) iter.Seq2[[]byte, error] {
	return written(ctx, b, nil, func(r *renderer, f finished) ([]byte, error) { return r.encode(f, m) })
}

// writing is one batch that a goroutine is at work on.
type writing[T ptrace.Traces | []byte] struct {
	renderer *renderer
	result   T
	err      error
	done     chan struct{}
}

// written runs the join, has other goroutines write its batches, and yields them in order.
func written[T ptrace.Traces | []byte](ctx context.Context, b *Batch, none T, write func(*renderer, finished) (T, error)) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		// One more than there are cores is with the caller.
		idle := make(chan *renderer, cap(b.workers)+1)
		for range cap(idle) {
			idle <- newRenderer(b.settings)
		}
		queue := make(chan *writing[T], cap(idle))
		ctx, cancel := context.WithCancel(ctx)
		var joinErr error
		go func() {
			defer close(queue)
			crew := startCrew(cap(b.workers))
			defer crew.finish()
			joinErr = b.join(ctx, func(f finished) {
				w := &writing[T]{renderer: <-idle, done: make(chan struct{})}
				queue <- w
				crew.jobs <- func() {
					defer close(w.done)
					w.result, w.err = write(w.renderer, f)
				}
			})
		}()
		defer func() {
			cancel()
			for w := range queue {
				<-w.done
				idle <- w.renderer
			}
		}()
		for w := range queue {
			<-w.done
			more := yield(w.result, w.err)
			idle <- w.renderer
			if !more || w.err != nil {
				return
			}
		}
		if joinErr != nil {
			yield(none, joinErr)
		}
	}
}
