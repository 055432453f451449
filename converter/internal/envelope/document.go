package envelope

import (
	"bytes"

	"github.com/tidwall/gjson"

	"github.com/kubelag/kubelag/converter/internal/record"
	"github.com/kubelag/kubelag/converter/internal/tally"
)

// document collects a JSON value that spans lines: pretty-printed, or wrapped
// by a terminal. A list of records is read one record at a time, so an export
// of any size takes little memory.
type document struct {
	// Depth and Labels say inside which wrappers it began, and so where it goes on.
	Depth  int    `json:"depth"`
	Labels labels `json:"labels,omitzero"`

	Text     []byte      `json:"text,omitempty"`
	Number   int         `json:"number,omitempty"`
	Time     record.Time `json:"time,omitempty"`
	Zoned    bool        `json:"zoned,omitempty"`
	Nesting  int         `json:"nesting,omitempty"`
	InString bool        `json:"in_string,omitempty"`
	Escaped  bool        `json:"escaped,omitempty"`
	// List is the nesting of the list whose records are being read, or 0.
	List int `json:"list,omitempty"`
	// Head is what stood before the list about the writer of its records.
	Head labels `json:"head,omitzero"`
	// Folded means that it was written as one line. Lead is how that line began, wrappers included.
	Folded bool   `json:"folded,omitempty"`
	Lead   string `json:"lead,omitempty"`
}

// continueDocument takes w if it can be the next line of the open document.
func (u *Unwrapper) continueDocument(w *wrapped) bool {
	d := u.Document
	if d == nil || w.depth != d.Depth {
		return false
	}
	text := w.text
	if !d.InString {
		text = bytes.TrimLeft(text, " \t")
	}
	startsAfresh := ShapeOf(w.text) != Other && (d.List == 0 || w.text[0] != '{') || isHeading(w.text)
	wrapped := len(d.Text) > 40 && d.Nesting > 0 && d.List == 0 && d.Text[1] == '"'
	if startsAfresh || w.labels != d.Labels ||
		!d.InString && !wrapped && len(text) > 0 && bytes.IndexByte([]byte(`"{}[],:-0123456789tfn`), text[0]) < 0 {
		u.flushDocument()
		return false
	}
	u.feedDocument(w, text)
	return true
}

func (u *Unwrapper) feedDocument(w *wrapped, text []byte) {
	// What the records hold is peeled while the document is set aside.
	d := u.Document
	u.Document = nil
	for _, c := range text {
		if len(d.Text) == 0 {
			d.Number = w.number
			d.Time, d.Zoned = 0, false
		}
		if d.Nesting > maxNesting {
			u.tally.Skip(tally.OverLimit, "JSON nested more than 10,000 deep", u.base.File, d.Number)
			return
		}
		if !d.add(c) {
			continue
		}
		u.readValue(w.at(d), gjson.ParseBytes(d.Text))
		d.Text = d.Text[:0]
		if d.Nesting == 0 {
			return
		}
	}
	switch {
	case len(d.Text) > MaxLine:
		u.SkipLongLine(d.Number)
	case d.Nesting > 0 && u.Document == nil:
		if d.Time == 0 {
			d.Time, d.Zoned = w.stamp.Time()
		}
		u.Document = d
	}
}

// at returns w as it was on the record's first line.
func (w *wrapped) at(d *document) *wrapped {
	first := *w
	first.number = d.Number
	first.labels = d.Head.over(w.labels)
	if d.Time != 0 {
		first.stamp = Stamp{time: d.Time, zoned: d.Zoned}
	}
	return &first
}

// add takes one byte, and reports whether it ends a record.
func (d *document) add(c byte) (ended bool) {
	inRecord := d.List == 0 || d.Nesting > d.List
	switch {
	case d.InString:
		d.InString = c != '"' || d.Escaped
		d.Escaped = c == '\\' && !d.Escaped
	case c == ' ' || c == '\t':
		return false
	case c == '"':
		d.InString = true
	case c == '{' || c == '[':
		if c == '{' && d.opensList() {
			d.Head.read(membersOf(gjson.ParseBytes(d.Text)), "")
			d.List = d.Nesting
			d.Text = d.Text[:0]
		}
		d.Nesting++
		inRecord = d.Nesting > d.List
	case c == '}' || c == ']':
		d.Nesting--
		ended = inRecord && d.Nesting == d.List
		if d.Nesting < d.List {
			d.List = d.Nesting // what follows the list is passed over, or read as records
		}
	}
	if inRecord {
		d.Text = append(d.Text, c)
	}
	return ended
}

// opensList reports whether an object that starts now is the first of a list
// of records, and not part of a record that has a list in it.
func (d *document) opensList() bool {
	if d.List != 0 || d.Nesting > 3 || len(d.Text) > 64<<10 || !bytes.HasSuffix(d.Text, []byte("[")) {
		return false
	}
	for _, own := range []string{`"msg":`, `"message":`, `"level":`, `"log":`, `"auditID":`, `"insertId":`} {
		if bytes.Contains(d.Text, []byte(own)) {
			return false
		}
	}
	return true
}

// flushDocument hands on a program's record that was cut short, for what it still says.
func (u *Unwrapper) flushDocument() {
	d := u.Document
	u.Document = nil
	if d == nil {
		return
	}
	w := (&wrapped{text: d.Text, depth: d.Depth, labels: d.Labels}).at(d)
	if shape := ShapeOf(d.Text); shape != Other {
		u.deliver(w, shape)
	} else if len(d.Text) > 0 {
		u.readValue(w, gjson.ParseBytes(d.Text))
	}
}
