package gcstall

import (
	"bytes"
	"io"
	"os"
	"strconv"
	"strings"
)

func file(name string) {
	data, _ := os.ReadFile(name)
	sweep(data) // want `a large data`
	sweep(data[:512])
}

func streams(r io.Reader) {
	all, _ := io.ReadAll(r)
	sweep(all) // want `a large all`
	some, _ := io.ReadAll(io.LimitReader(r, 1<<20))
	sweep(some)
	little, _ := io.ReadAll(strings.NewReader("little"))
	sweep(little)
}

type request struct{ Body io.Reader }
type response struct{ Body io.Reader }

func upload(r *request) {
	r.Body = io.LimitReader(r.Body, 1<<20)
	body, _ := io.ReadAll(r.Body)
	sweep(body)
}

func download(r *response) {
	body, _ := io.ReadAll(r.Body)
	sweep(body) // want `a large body`
}

func buffers(r io.Reader) {
	var header, body bytes.Buffer
	header.WriteString("magic")
	io.Copy(&body, r)
	sweep(header.Bytes())
	sweep(body.Bytes()) // want `a large input`
}

func wholeFile(info os.FileInfo) {
	sweep(make([]byte, info.Size())) // want `a large input`
	sweep(make([]byte, min(info.Size(), chunk)))
}

func parsed(text string) {
	n, _ := strconv.Atoi(text)
	sweep(make([]byte, n)) // want `a large input`
	sweep(make([]byte, uint16(n)))
}

func constants() {
	sweep(make([]byte, 64<<20)) // want `a large input`
	sweep(make([]byte, 1<<20))
}
