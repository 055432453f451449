package kubelagreceiver

import (
	"time"

	"github.com/open-telemetry/opentelemetry-collector-contrib/pkg/stanza/fileconsumer"
	"github.com/open-telemetry/opentelemetry-collector-contrib/pkg/stanza/fileconsumer/matcher"
	"go.uber.org/zap"
)

// matchInterval is soon enough for someone who is watching the log, and adds
// little to the globbing that fileconsumer does at every poll.
const matchInterval = 10 * time.Second

// matchWatcher warns when include matches too few files or too many, of which
// fileconsumer says nothing. It logs changes only.
type matchWatcher struct {
	logger   *zap.Logger
	patterns []*pattern
	all      *matcher.Matcher
	// maxConcurrent is max_concurrent_files.
	maxConcurrent int

	due           time.Time
	warnedTooMany bool
}

// pattern is one entry of include.
type pattern struct {
	glob      string
	matcher   *matcher.Matcher
	unmatched bool
}

func newMatchWatcher(config fileconsumer.Config, logger *zap.Logger) (*matchWatcher, error) {
	all, err := matcher.New(config.Criteria)
	if err != nil {
		return nil, err
	}
	w := &matchWatcher{logger: logger, all: all, maxConcurrent: config.MaxConcurrentFiles}
	for _, glob := range config.Include {
		one, err := matcher.New(matcher.Criteria{Include: []string{glob}, Exclude: config.Exclude})
		if err != nil {
			return nil, err
		}
		w.patterns = append(w.patterns, &pattern{glob: glob, matcher: one})
	}
	return w, nil
}

func (w *matchWatcher) checkIfDue(now time.Time) {
	if now.Before(w.due) {
		return
	}
	w.due = now.Add(matchInterval)
	for _, p := range w.patterns {
		w.checkPattern(p)
	}
	w.checkCount()
}

func (w *matchWatcher) checkPattern(p *pattern) {
	// The error names a folder that cannot be read.
	paths, err := p.matcher.MatchFiles()
	unmatched := len(paths) == 0
	switch {
	case unmatched && !p.unmatched:
		w.logger.Warn("An include pattern matches no file, or only excluded ones.", zap.String("include", p.glob), zap.Error(err))
	case !unmatched && p.unmatched:
		w.logger.Info("An include pattern matches files now.", zap.String("include", p.glob))
	}
	p.unmatched = unmatched
}

// checkCount warns if the files are not all read side by side. fileconsumer
// reads half of max_concurrent_files at a time, each to its end, so in a backlog
// one group's etcd calls leave memory before the next group's requests are read.
func (w *matchWatcher) checkCount() {
	paths, _ := w.all.MatchFiles() // checkPattern has reported any error
	atOnce := max(w.maxConcurrent/2, 1)
	if w.warnedTooMany || len(paths) <= atOnce {
		return
	}
	w.warnedTooMany = true
	w.logger.Warn("More files match than are read at once, so in a backlog many etcd calls will not join their requests. "+
		"Raise max_concurrent_files to at least twice the number of files.",
		zap.Int("files", len(paths)), zap.Int("max_concurrent_files", w.maxConcurrent))
}
