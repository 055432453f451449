package record

import (
	"encoding/binary"
	"math/bits"
)

// codec runs in both directions, so that each type lists its fields once.
type codec struct {
	reading bool
	numbers []byte

	textsOut []byte
	// Unless it cleans them, texts are written as they are, and tooLong says that one was left out.
	cleans, tooLong bool

	// All decoded strings are slices of textsIn.
	textsIn          string
	textAt, numberAt int
	broken           bool
}

// numbers codes each as the count of its bytes, and those bytes. Unlike a varint, that needs no loop.
func numbers[T ~int | ~int64](c *codec, values ...*T) {
	if !c.reading {
		out := c.numbers
		for _, v := range values {
			size := (bits.Len64(uint64(*v)) + 7) / 8
			out = binary.LittleEndian.AppendUint64(append(out, byte(size)), uint64(*v))[:len(out)+1+size]
		}
		c.numbers = out
		return
	}
	in, at := c.numbers, c.numberAt
	for _, v := range values {
		// The id follows, so even the last number has eight bytes to load.
		if at+1+8 > len(in) {
			c.broken = true
			return
		}
		size := in[at]
		*v = T(binary.LittleEndian.Uint64(in[at+1:]) & (1<<(8*uint(size)) - 1))
		at += 1 + int(size)
	}
	c.numberAt = at
}

// small codes one byte. It takes what to write, and returns what it wrote or read.
func small[T ~uint8](c *codec, v T) T {
	switch {
	case !c.reading:
		c.numbers = append(c.numbers, byte(v))
	case c.numberAt < len(c.numbers):
		v = T(c.numbers[c.numberAt])
		c.numberAt++
	default:
		c.broken = true
	}
	return v
}

// flags codes up to eight.
func (c *codec) flags(flags ...*bool) {
	var set uint8
	for i, f := range flags {
		if *f {
			set |= 1 << i
		}
	}
	set = small(c, set)
	if c.reading && set != 0 {
		for i, f := range flags {
			*f = set&(1<<i) != 0
		}
	}
}

// A text's length is two bytes of seven bits. They are valid UTF-8, and keep a character from lying across two texts.
const (
	lengthBits = 7
	lengthMask = 1<<lengthBits - 1
)

func (c *codec) strings(values ...*string) {
	if c.reading {
		c.readStrings(values)
		return
	}
	out := c.textsOut
	for _, v := range values {
		s := *v
		switch {
		case s == "":
			out = append(out, 0, 0)
			continue
		case c.cleans:
			s = Clean(s)
		case len(s) > MaxText:
			c.tooLong = true
			continue
		}
		out = append(append(out, byte(len(s)>>lengthBits), byte(len(s)&lengthMask)), s...)
	}
	c.textsOut = out
}

func (c *codec) readStrings(values []*string) {
	in, at := c.textsIn, c.textAt
	for _, v := range values {
		start := at + 2
		if start <= len(in) {
			at = start + int(in[at])<<lengthBits + int(in[at+1])
		}
		if start > len(in) || at > len(in) {
			c.broken = true
			return
		}
		if at > start {
			*v = in[start:at]
		}
	}
	c.textAt = at
}

// part returns a part that is known to be there, and makes it when reading.
func part[T Call | Block | Request | Note | Event | Process | ControllerLine | Remark | RoundTrip | Stated](p **T) *T {
	if *p == nil {
		*p = new(T)
	}
	return *p
}

// list codes a slice's length, and makes it when reading.
func list[S ~[]T, T Field | Item](c *codec, s *S) S {
	n := len(*s)
	numbers(c, &n)
	switch {
	case !c.reading || n == 0:
	case uint(n) <= uint(len(c.textsIn)):
		*s = make(S, n)
	default:
		c.broken = true
	}
	return *s
}
