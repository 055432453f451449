//go:build linux

package main

import (
	"compress/gzip"
	"errors"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/kubelag/kubelag/internal/dev/grow"
)

// input is one kind of log. Each period of it is the slow-disk capture, after some copies of the quiet one.
type input struct {
	title, file string
	quiet       int
	// operators make the peer parse what it can of the log, and pattern is grep's.
	operators, pattern string
}

var inputs = []input{
	{"apiserver, mostly noise", "apiserver.log", 4, `
  {type: recombine, combine_field: body, is_first_entry: 'not (body startsWith "Trace[")'},
  {type: regex_parser, if: 'body contains "] Trace["', on_error: send_quiet,
   regex: '(?s)^\w\d{4} \S+ +\d+ \S+\] Trace\[(?P<id>\d+)\]: "(?P<name>[^"]*)" ?(?P<fields>[^\n]*?) \((?P<start>\d\d-\w{3}-\d{4} [\d:.]+)\) \(total time: (?P<ms>\d+)ms\):\n(?P<steps>.*)$'}`,
		`race\[`},
	{"etcd, mostly traces", "etcd.log", 0, jsonOperators("ts"), `race\[`},
	{"audit, mostly fast", "audit.log", 20, jsonOperators("stageTimestamp"), `"code":5`},
}

func jsonOperators(timeField string) string {
	return `{type: json_parser, on_error: send_quiet, timestamp: {parse_from: attributes.` + timeField + `, layout_type: gotime, layout: "2006-01-02T15:04:05.999999999Z07:00"}}`
}

// period is longer than the two captures together.
const period = time.Minute

// past keeps the grown logs out of the future, which the receiver would wait for.
const past = 7 * 24 * time.Hour

func template(capture, file string) (*grow.Template, error) {
	packed, err := os.Open(filepath.Join("testdata", "captures", capture, file+".gz"))
	if err != nil {
		return nil, err
	}
	defer packed.Close()
	z, err := gzip.NewReader(packed)
	if err != nil {
		return nil, err
	}
	text, err := io.ReadAll(z)
	return grow.Parse(text), err
}

// writePeriods writes periods until done says that it has written enough.
func (in input) writePeriods(dir string, done func(periods, bytes int) bool) (path string, size int, err error) {
	slow, err := template("slow-disk", in.file)
	if err != nil {
		return "", 0, err
	}
	quiet := slow
	if in.quiet > 0 {
		quiet, err = template("quiet", in.file)
		if err != nil {
			return "", 0, err
		}
	}
	file, err := os.Create(filepath.Join(dir, in.file))
	if err != nil {
		return "", 0, err
	}
	for n := 0; !done(n, size) && err == nil; n++ {
		for i := in.quiet; i >= 0 && err == nil; i-- {
			part := slow
			if i > 0 {
				part = quiet
			}
			var written int
			written, err = file.Write(part.Copy(n*(in.quiet+1)+i, time.Duration(n)*period-past))
			size += written
		}
	}
	return file.Name(), size, errors.Join(err, file.Close())
}

func (in input) write(dir string, size int) (string, error) {
	path, _, err := in.writePeriods(dir, func(_, bytes int) bool { return bytes >= size })
	if err != nil {
		return "", err
	}
	return path, os.Truncate(path, int64(size))
}

// writeCluster writes the three logs of one cluster as they were recorded, with no noise added, so that they join.
func writeCluster(dir string, size int) (paths []string, err error) {
	write := func(periods int) (total int) {
		paths = nil
		for _, in := range inputs {
			in.quiet = 0
			path, bytes, writeErr := in.writePeriods(dir, func(n, _ int) bool { return n == periods })
			paths, total, err = append(paths, path), total+bytes, errors.Join(err, writeErr)
		}
		return total
	}
	if one := write(1); err == nil {
		write(size / one)
	}
	return paths, err
}
