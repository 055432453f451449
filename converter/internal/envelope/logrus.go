package envelope

import (
	"fmt"
	"regexp"
)

// terminalLine matches "INFO[time] message  key=value". Two spaces come before the first key.
var terminalLine = regexp.MustCompile(`^([A-Z]{4})\[(\d{4}-[^\]]+)\] (.*?)(?:  +([\w.-]+=.*?))? *$`)

var terminalLevels = map[string]string{
	"TRAC": "trace", "DEBU": "debug", "INFO": "info", "WARN": "warning", "ERRO": "error", "FATA": "fatal", "PANI": "panic",
}

// unwrapLogrusTerminal reads logrus's form for a terminal, which a kine that
// runs on its own writes even to a file. It hands on the logfmt that k3s would write.
func (u *Unwrapper) unwrapLogrusTerminal(w *wrapped) bool {
	if !Matches(w.text, "????[0000-") {
		return false
	}
	m := terminalLine.FindSubmatch(w.text)
	if m == nil {
		return false
	}
	level, known := terminalLevels[string(m[1])]
	if !known {
		return false
	}
	stamp, message, fields := m[2], m[3], m[4]
	return u.deliver(w.holding(fmt.Appendf(nil, "time=%q level=%s msg=%q %s", stamp, level, message, fields)), Logfmt)
}
