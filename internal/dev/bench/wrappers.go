//go:build linux

package main

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"time"
)

// wrapper is a form in which real logs come.
type wrapper struct {
	title, suffix string
	wrap          func(at time.Time, line []byte) []byte
	// options are for both receivers, and operators take the wrapper off for the peer.
	options, operators string
}

const containerOperator = `{type: container, add_metadata_from_filepath: false},`

var wrappers = []wrapper{
	{"in CRI's pod log", ".cri", wrapCRI, "", containerOperator},
	{"in Docker's JSON", ".docker", wrapDocker, "", containerOperator},
	{"in the journal", ".journal", wrapJournal, "",
		`{type: regex_parser, regex: '^\w{3} \d\d [\d:]+ \S+ \S+: (?P<line>.*)$'}, {type: move, from: attributes.line, to: body},`},
	{"with gzip", ".gz", func(_ time.Time, line []byte) []byte { return line }, "compression: gzip,", ""},
}

const runtimeTime = "2006-01-02T15:04:05.000000000Z"

func wrapCRI(at time.Time, line []byte) []byte {
	return fmt.Appendf(nil, "%s stderr F %s", at.Format(runtimeTime), line)
}

func wrapDocker(at time.Time, line []byte) []byte {
	quoted, _ := json.Marshal(string(line)) // a string always encodes
	return fmt.Appendf(nil, `{"log":%s,"stream":"stderr","time":%q}`+"\n", quoted, at.Format(runtimeTime))
}

func wrapJournal(at time.Time, line []byte) []byte {
	return fmt.Appendf(nil, "%s node-1 kube-apiserver[812]: %s", at.Format("Jan 02 15:04:05"), line)
}

var klogTime = regexp.MustCompile(`^[IWE](\d{4} [\d:.]{15})`)

// write wraps the lines of an apiserver's log, each with the time of the last klog header.
func (w wrapper) write(bare string) (path string, err error) {
	in, err := os.Open(bare)
	if err != nil {
		return "", err
	}
	defer in.Close()
	file, err := os.Create(bare + w.suffix)
	if err != nil {
		return "", err
	}
	var sink io.WriteCloser = file
	if w.suffix == ".gz" {
		defer file.Close()
		sink = gzip.NewWriter(file)
	}
	out, lines := bufio.NewWriter(sink), bufio.NewScanner(in)
	lines.Buffer(nil, 1<<20)
	var at time.Time
	for lines.Scan() {
		if m := klogTime.FindSubmatch(lines.Bytes()); m != nil {
			at, _ = time.Parse("2006 0102 15:04:05.000000", captureYear+" "+string(m[1])) // the pattern has checked it
		}
		_, _ = out.Write(w.wrap(at, append(bytes.Clone(lines.Bytes()), '\n'))) // Flush reports the first error
	}
	return file.Name(), errors.Join(lines.Err(), out.Flush(), sink.Close())
}

// captureYear is when the captures were recorded.
const captureYear = "2026"
