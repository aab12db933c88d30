package store

import (
	"crypto/sha256"
	"encoding/binary"
	"hash"
)

// A Digest identifies content.
type Digest [sha256.Size]byte

// Sum returns the digest of data.
func Sum(data []byte) Digest { return sha256.Sum256(data) }

// A Hasher makes one digest of a sequence of values. Each value and each list
// is written with its length, so that no two sequences run together.
type Hasher struct {
	hash hash.Hash
	buf  []byte
}

// NewHasher returns a hasher of the empty sequence.
func NewHasher() *Hasher { return &Hasher{hash: sha256.New()} }

// Text adds a list of strings.
func (h *Hasher) Text(texts ...string) *Hasher {
	h.buf = binary.AppendUvarint(h.buf[:0], uint64(len(texts)))
	for _, text := range texts {
		h.buf = append(binary.AppendUvarint(h.buf, uint64(len(text))), text...)
	}
	return h.flush()
}

// Digest adds a list of digests.
func (h *Hasher) Digest(digests ...Digest) *Hasher {
	h.buf = binary.AppendUvarint(h.buf[:0], uint64(len(digests)))
	for _, digest := range digests {
		h.buf = append(h.buf, digest[:]...)
	}
	return h.flush()
}

// Bool adds a list of truth values.
func (h *Hasher) Bool(values ...bool) *Hasher {
	h.buf = binary.AppendUvarint(h.buf[:0], uint64(len(values)))
	h.buf, _ = binary.Append(h.buf, binary.LittleEndian, values) // cannot fail for []bool
	return h.flush()
}

func (h *Hasher) flush() *Hasher {
	h.hash.Write(h.buf)
	return h
}

// Sum returns the digest of all that was added.
func (h *Hasher) Sum() (digest Digest) {
	h.hash.Sum(digest[:0])
	return digest
}
