package go126

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"encoding/csv"
	"io"
	"slices"
	"strconv"
	"sync"

	"example.com/go126/model"
)

func handle(data []byte) { use(string(data)) }

type packet struct{ data []byte }

func (p packet) handle()   { handle(p.data) }
func (p *packet) process() { handle(p.data) }

func reads(r io.Reader, out chan []byte) {
	buf := make([]byte, 64)
	for {
		n, _ := r.Read(buf)
		go handle(buf[:n])              // want `goroutine is handed buf, whose contents the loop can overwrite`
		go packet{buf[:n]}.handle()     // want `handed buf, whose contents`
		go (&packet{buf[:n]}).process() // want `handed buf, whose contents`
		go func() { handle(buf[:n]) }() // want `uses buf, whose contents`
		data := bytes.TrimSpace(buf[:n])
		go func() { handle(data) }() // want `uses data, whose contents`

		go handle(slices.Clone(buf[:n]))
		go handle(append([]byte{}, buf[:n]...))
		go handle(append(buf[:0:0], buf[:n]...))
		go use(string(buf[:n]))
		go func() { use(len(buf)) }()
	}
}

func sent(r io.Reader, out chan []byte, free chan bool) {
	buf := make([]byte, 64)
	for {
		n, err := r.Read(buf)
		if err != nil {
			break
		}
		out <- buf[:n] // want `receiver is handed buf`
	}
	for {
		<-free
		n, _ := r.Read(buf)
		out <- buf[:n]
	}
}

func replaced(r io.Reader) {
	buf := make([]byte, 64)
	for range 3 {
		r.Read(buf)
		go handle(buf)
		buf = make([]byte, 64)
	}
}

type conn struct {
	r   io.Reader
	buf []byte
}

func (c *conn) rotate() { c.buf = make([]byte, 64) }

func (c *conn) fields() {
	for range 3 {
		c.r.Read(c.buf)
		go handle(c.buf) // want `handed c.buf, whose contents`
	}
	for range 3 {
		c.r.Read(c.buf)
		go handle(c.buf)
		c.rotate()
	}
	for range 3 {
		c.r.Read(c.buf)
		full := c.buf
		c.buf = make([]byte, 64)
		go handle(full)
	}
}

func chunks(r io.Reader, all []byte, ring [][]byte) {
	for off := 0; off < len(all); off += 4 {
		r.Read(all[off : off+4])
		go handle(all[off : off+4])
	}
	for rest := all; len(rest) > 0; rest = rest[4:] {
		r.Read(rest[:4])
		go handle(rest[:4])
	}
	for i := range all {
		all[i] = 1
		go func() { use(all[i]) }()
	}
	for i := range ring {
		r.Read(ring[i])
		go handle(ring[i])
	}
	for range 3 {
		r.Read(all[:4])
		go handle(all[4:])
	}
}

func refills(words []string, a, b, c, d, e, f []byte) {
	for i, word := range words {
		copy(a, word)
		go handle(a) // want `handed a`
		for j := range b {
			b[j] = byte(i)
		}
		go handle(b) // want `handed b`
		binary.BigEndian.PutUint16(c, uint16(i))
		go handle(c) // want `handed c`
		d = strconv.AppendInt(d[:0], int64(i), 10)
		go handle(d) // want `handed d`
		model.Fill(e, byte(i))
		go handle(e) // want `handed e`
		f[0] = byte(i)
		go handle(f) // want `handed f`
	}
}

func batches(items []byte) {
	var reused, fresh, growing, captured, joined []byte
	flush := func() {
		go handle(captured) // want `handed captured`
		captured = captured[:0]
	}
	for _, item := range items {
		reused, fresh, growing = append(reused, item), append(fresh, item), append(growing, item)
		captured = append(captured, item)
		if len(reused) == 2 {
			go handle(reused) // want `handed reused`
			go handle(fresh)
			go handle(growing)
			flush()
			reused, fresh = reused[:0], nil
		}
	}
	for _, item := range items {
		if joined = append(joined, item); len(joined) == 2 {
			var wg sync.WaitGroup
			wg.Go(func() { handle(joined) })
			wg.Wait()
			joined = joined[:0]
		}
	}
}

func lent(r io.Reader, words []string) {
	lines := bufio.NewScanner(r)
	for lines.Scan() {
		go handle(lines.Bytes())          // want `handed lines.Bytes\(\), whose contents`
		go func() { use(lines.Text()) }() // want `uses lines`
		go use(lines.Text())
	}
	var reset, growing bytes.Buffer
	for _, word := range words {
		reset.Reset()
		reset.WriteString(word)
		go handle(reset.Bytes()) // want `whose contents`
		growing.WriteString(word)
		go handle(growing.Bytes())
	}
}

func views(r io.Reader, w io.Writer, buf []byte) {
	for range 3 {
		r.Read(buf)
		go io.Copy(w, bytes.NewReader(buf)) // want `whose contents`
		fields := bytes.Fields(buf)
		go func() { use(fields[0]) }() // want `uses fields`
	}
	reusing, plain := csv.NewReader(r), csv.NewReader(r)
	reusing.ReuseRecord = true
	for range 3 {
		lent, _ := reusing.Read()
		own, _ := plain.Read()
		go func() { use(lent[0], own[0]) }() // want `uses lent`
	}
}

func fillLevels(items, reused, log []byte) {
	var capped []byte
	n, end := 0, 0
	for _, item := range items {
		reused[n], log[end], capped = item, item, append(capped, item)
		n++
		end++
		if n == len(reused) {
			go handle(reused[:n]) // want `handed reused`
			go handle(log[:end])
			go handle(capped)
			n, capped = 0, capped[:0:0]
		}
	}
}

func maps(ids []string) {
	labels, seen := map[string]string{}, map[string]bool{}
	for _, id := range ids {
		labels["id"] = id
		seen[id] = true
		go func() { use(labels["id"]) }() // want `uses labels, whose contents`
	}
}
