package envelope

import (
	"bytes"
	"regexp"
	"strings"
	"unicode/utf8"
)

var (
	// "minikube logs", and "tail" or "head" on several files.
	arrowSection = regexp.MustCompile(`^[\s*>]*==> (.+?)(?: \[([0-9a-f]+)\])? <==\s*$`)
	// "kubectl cluster-info dump". The end of one log may lack its newline.
	dumpSection = regexp.MustCompile(`==== (START|END) logs for container (\S+) of pod ([^/\s]+)/(\S+) ====`)
)

// readSection notes the headings of a dump, which say who wrote the lines below.
func (u *Unwrapper) readSection(w *wrapped) bool {
	if !isHeading(w.text) || w.fromContainer {
		return false
	}
	if m := dumpSection.FindSubmatch(w.text); m != nil {
		u.Section = nil
		if string(m[1]) == "START" {
			u.Section = &labels{Container: string(m[2]), Namespace: string(m[3]), Pod: string(m[4])}
		}
	} else if m := arrowSection.FindSubmatch(w.text); m != nil && utf8.RuneCount(m[1]) <= maxLabel {
		u.Section = sectionNamed(string(m[1]), string(m[2]))
	} else {
		return false
	}
	t, _ := w.stamp.Time()
	u.Reprinted = t != 0
	return true
}

func isHeading(text []byte) bool {
	return bytes.HasSuffix(bytes.TrimRight(text, " "), []byte("=="))
}

func sectionNamed(name, containerID string) *labels {
	switch {
	case containerID != "":
		return &labels{Container: name, Instance: containerID}
	case strings.ContainsAny(name, "/."):
		l := labelsOfPath(name)
		return &l
	case name == strings.ToLower(name):
		return &labels{Program: name}
	}
	return &labels{Stream: name}
}
