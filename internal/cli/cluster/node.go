package cluster

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/tidwall/gjson"
)

// This file reads a node's /var/log and its journal, through nodes/proxy.

var errNoNode = errors.New("its pod names no node")

func (c *Client) getFromNode(ctx context.Context, node string, r request) (*answer, error) {
	if !isName(node) {
		return nil, errNoNode
	}
	r.path = "/api/v1/nodes/" + node + "/proxy/logs/" + r.path
	return c.get(ctx, r)
}

// listed finds the files in the kubelet's page for a folder. It takes no name that could lead out of it.
var listed = regexp.MustCompile(`<a href="(\w[-\w.]*)">`)

// filesOn lists the files of a folder that match a pattern, newest first, given that rotation puts the time into their names.
func (c *Client) filesOn(ctx context.Context, node, dir string, wanted *regexp.Regexp) ([]string, error) {
	a, err := c.getFromNode(ctx, node, request{path: dir})
	if err != nil {
		return nil, err
	}
	defer a.Close()
	page, err := io.ReadAll(io.LimitReader(a, maxDocument))
	var names []string
	for _, link := range listed.FindAllStringSubmatch(string(page), -1) {
		if wanted.MatchString(link[1]) {
			names = append(names, link[1])
		}
	}
	slices.Sort(names)
	// While a file is being compressed, it is there twice.
	names = slices.CompactFunc(names, func(a, b string) bool { return strings.TrimSuffix(a, ".gz") == strings.TrimSuffix(b, ".gz") })
	slices.Reverse(names)
	return names, err
}

// saveFromNode stores one file of a node. If tail is set, it is the end that is kept of a file that is over the limit.
func (j *job) saveFromNode(ctx context.Context, node, file, name string, tail bool, read layout) (got extent, lacksStart bool) {
	r := request{path: file}
	compressed := strings.HasSuffix(file, ".gz")
	if tail && !compressed {
		r.tail = j.options.LimitBytes - j.spent
	}
	a, err := j.getFromNode(ctx, node, r)
	if err != nil {
		return extent{err: err}, false
	}
	defer a.Close()
	var body io.Reader = a
	if compressed {
		body, err = gzip.NewReader(a)
		if err != nil {
			return extent{err: err}, false
		}
	}
	if a.lacksStart {
		read = withoutFirst(read)
	}
	j.answered = true
	got = j.save(strings.TrimSuffix(name, ".gz"), body, read)
	// The file that is being written may end in half a line.
	if errors.Is(got.err, errMidLine) {
		got.err = nil
	}
	return got, a.lacksStart
}

// withoutFirst is for the tail of a file, which begins in the middle of a line.
func withoutFirst(read layout) layout {
	begun := false
	return func(raw []byte) (line, bool) {
		if !begun {
			begun = true
			return line{}, false
		}
		return read(raw)
	}
}

// before ends a rotated file where the log that was fetched begins. They overlap if the kubelet rotates it meanwhile.
func before(newer extent, read layout) layout {
	met := false
	return func(raw []byte) (line, bool) {
		l, keep := read(raw)
		// Times alone would not do: those of a log's lines are not quite in order.
		met = met || keep && l.time.Equal(newer.first) && bytes.Equal(l.text, newer.firstText)
		return l, keep && !met
	}
}

// fetchRotated goes back file by file, until the asked time is covered.
func (j *job) fetchRotated(ctx context.Context, from source, newer extent) {
	title := from.title() + " (rotated)"
	wanted := regexp.MustCompile(`^` + regexp.QuoteMeta(from.file()) + `\.\d{8}-\d{6}(?:\.gz)?$`)
	names, err := j.filesOn(ctx, from.Node, from.folder(), wanted)
	if err != nil {
		j.gaps = append(j.gaps, gapOf(title, err, needsProxy))
		return
	}
	for _, name := range names {
		if j.spent >= j.options.LimitBytes {
			break
		}
		got, lacksStart := j.saveFromNode(ctx, from.Node, from.folder()+name, folder+from.folder()+name, true, before(newer, criLines()))
		if got.overLimit {
			break
		}
		j.noteNodeEnd(title, got)
		if got.err != nil || j.reaches(from, got.first) {
			return
		}
		if !got.first.IsZero() {
			newer = got
		}
		if lacksStart {
			break
		}
	}
	switch {
	case !newer.first.IsZero():
		j.noteStart(from.title(), newer.first)
	case from.of.component != "":
		j.miss(empty, from.title(), time.Time{})
	}
}

func (j *job) noteNodeEnd(name string, got extent) {
	if codeOf(got.err) == http.StatusForbidden {
		j.gaps = append(j.gaps, gapOf(name, got.err, needsProxy))
		return
	}
	j.noteEnd(name, got)
}

// noteStart says why a log goes back no further.
func (j *job) noteStart(name string, first time.Time) {
	if j.spent >= j.options.LimitBytes {
		j.miss(onlyTail, name, first)
		return
	}
	j.miss(gone, name, first)
}

// serverNodes lists the nodes that run k3s's control plane.
func (c *Client) serverNodes(ctx context.Context) (names []string, err error) {
	query := url.Values{"labelSelector": {"node-role.kubernetes.io/control-plane"}, "resourceVersion": {"0"}}
	body, err := c.document(ctx, request{path: "/api/v1/nodes", query: query})
	for _, name := range gjson.GetBytes(body, "items.#.metadata.name").Array() {
		names = append(names, name.Str)
	}
	slices.Sort(names)
	return names, err
}

// k3sSpeaks is how often a healthy k3s logs something: its compaction, with a margin.
const k3sSpeaks = 6 * time.Minute

func (j *job) fetchJournal(ctx context.Context, node string) {
	title := "k3s on " + node
	query := url.Values{"query": {"k3s"}, "sinceTime": {j.options.Since.UTC().Format(time.RFC3339)}}
	a, err := j.getFromNode(ctx, node, request{query: query})
	if err != nil {
		j.gaps = append(j.gaps, gapOf(title, err, needsProxy))
		j.miss(hiddenByK3s, "", j.options.Since)
		return
	}
	defer a.Close()
	got := j.save(path.Join(folder, "journal", segment(node), "k3s.log"), a, journalLines(j.options.Since))
	j.noteEnd(title, got)
	switch {
	case got.first.IsZero():
		// A kubelet that takes no queries answers with the list of its files.
		j.miss(noJournal, title, time.Time{})
		j.miss(hiddenByK3s, "", j.options.Since)
		return
	case got.first.Sub(j.options.Since) > k3sSpeaks:
		j.miss(gone, title, got.first)
	}
	j.answered = true
}

// journalLines reads journalctl's short-precise, which the kubelet asks for in UTC. It supplies the year and the zone.
func journalLines(since time.Time) layout {
	const width = len(time.StampMicro)
	return func(raw []byte) (line, bool) {
		at, err := time.Parse(time.StampMicro, string(raw[:min(len(raw), width)]))
		if err != nil {
			return line{text: raw}, bytes.HasPrefix(raw, []byte(" ")) // the rest of a message
		}
		at = at.AddDate(since.UTC().Year(), 0, 0)
		if at.Before(since.AddDate(0, -1, 0)) {
			at = at.AddDate(1, 0, 0) // past New Year
		}
		return line{time: at, stamp: []byte(at.Format("2006-01-02T15:04:05.000000-07:00")), text: raw[width:]}, true
	}
}
