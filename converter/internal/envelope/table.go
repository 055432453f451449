package envelope

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/kubelag/kubelag/converter/internal/tally"
)

// table reads a CSV export. Each row becomes a JSON record with the header's
// names, so that one reader knows the usual fields of both.
type table struct {
	Depth     int      `json:"depth"`
	Delimiter rune     `json:"delimiter"`
	Columns   []string `json:"columns"`
	// Row holds a row whose quoted cell goes on in the next line.
	Row    []byte `json:"row,omitempty"`
	Number int    `json:"number,omitempty"`
	Open   bool   `json:"open,omitempty"`
}

// startTable recognises a header by the name of its message column.
func (u *Unwrapper) startTable(w *wrapped) bool {
	if len(w.text) > 4096 || w.number > 20 || u.sawKlog {
		return false
	}
	for _, delimiter := range ",;\t" {
		columns := splitRow(w.text, delimiter)
		isMessage := func(name string) bool {
			name = strings.ToLower(name)
			return slices.Contains(messageKeys, name[strings.LastIndexByte(name, '.')+1:]) || name == "auditid"
		}
		isProse := func(name string) bool { return len(name) > 80 || strings.Count(name, " ") > 2 }
		if len(columns) > 1 && slices.ContainsFunc(columns, isMessage) && !slices.ContainsFunc(columns, isProse) {
			u.Table = &table{Depth: w.depth, Delimiter: delimiter, Columns: columns}
			return true
		}
	}
	return false
}

func splitRow(row []byte, delimiter rune) []string {
	r := csv.NewReader(bytes.NewReader(row))
	r.Comma, r.LazyQuotes = delimiter, true
	cells, _ := r.Read()
	return cells
}

func (u *Unwrapper) continueTable(w *wrapped) bool {
	t := u.Table
	if t == nil || w.depth != t.Depth {
		return false
	}
	if t.Open {
		t.Row = append(t.Row, '\n')
	} else {
		t.Number = w.number
	}
	t.Row = append(t.Row, w.text...)
	quoted := t.Open || hasPrefix(w.text, `"`) || bytes.Contains(w.text, []byte(string(t.Delimiter)+`"`))
	t.Open = quoted && t.Open == (bytes.Count(w.text, []byte(`"`))%2 == 0)
	if len(t.Row) > MaxLine {
		u.SkipLongLine(t.Number)
		t.Row, t.Open = nil, false
	} else if !t.Open {
		u.flushRow()
	}
	return true
}

func (u *Unwrapper) flushRow() {
	t := u.Table
	if t == nil || len(t.Row) == 0 {
		return
	}
	row := t.Row
	t.Row, t.Open = nil, false
	w := &wrapped{number: t.Number, depth: t.Depth}
	if bytes.Count(row, []byte(string(t.Delimiter))) > maxDelimiters {
		u.tally.Skip(tally.OverLimit, "a CSV row with more than a million delimiters", u.base.File, t.Number)
		return
	}
	cells := splitRow(row, t.Delimiter)
	if len(cells) != len(t.Columns) {
		u.peelLines(w, row) // not a row of this table, but perhaps still a log line
		return
	}
	fields := make(map[string]string, len(cells))
	for i, cell := range cells {
		if name := t.Columns[i]; cell != "" {
			fields[name] = cell
			if last := strings.ToLower(name[strings.LastIndexByte(name, '.')+1:]); slices.Contains(messageKeys, last) {
				fields[last] = cell
			}
		}
	}
	encoded, _ := json.Marshal(fields) // a map of strings always encodes
	u.readValue(w, gjson.ParseBytes(encoded))
}

// unquoteCell reads a log line that stands in quotes, in a row with no header
// or in another program's message. w starts just after the opening quote.
func (u *Unwrapper) unquoteCell(w *wrapped) bool {
	cell := `"` + string(w.text)
	i := strings.IndexAny(cell[1:], `"\`) + 1
	if i > 0 && cell[i] == '\\' {
		value, _, ok := CutQuoted(cell)
		if ok {
			u.peelLines(w, []byte(value))
		}
		return ok
	}
	var value []byte
	for rest := cell[1:]; ; {
		before, after, _ := strings.Cut(rest, `"`)
		value = append(value, before...)
		if !strings.HasPrefix(after, `"`) {
			break
		}
		value = append(value, '"')
		rest = after[1:]
	}
	u.peelLines(w, value)
	return true
}
