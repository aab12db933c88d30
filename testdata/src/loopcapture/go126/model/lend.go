package model

import (
	"bufio"
	"io"
	"iter"
	"strconv"
)

func EachLine(r io.Reader, f func([]byte)) {
	for sc := bufio.NewScanner(r); sc.Scan(); {
		f(sc.Bytes())
	}
}

func Keys(n int64) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		var key []byte
		for i := range n {
			if key = strconv.AppendInt(key[:0], i, 10); !yield(key) {
				return
			}
		}
	}
}

type Batch struct{ docs map[string]bool }

func NewBatch() *Batch         { return &Batch{map[string]bool{}} }
func (b *Batch) Put(id string) { b.docs[id] = true }

type Index struct{}

func (*Index) Apply(b *Batch) { go func() { println(b.docs["a"]) }() }
