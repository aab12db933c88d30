// Package store is gmplint's disk cache. Whatever goes wrong with it, a lookup
// misses and a write is lost: no caller sees an error or a damaged value.
package store

import (
	"bytes"
	"encoding/gob"
	"os"
	"path/filepath"
	"sync"

	"github.com/rogpeppe/go-internal/cache"
)

// A Store holds values that this build of gmplint computed. A nil *Store is empty and stays so.
type Store struct {
	open func() *disk // nil if it cannot be used
}

type disk struct {
	*cache.Cache
	tool Digest
}

// Open returns the store that a value of GMPLINT_CACHE names, or nil if that is "off".
func Open(dir string) *Store {
	if dir == "off" {
		return nil
	}
	s := &Store{sync.OnceValue(func() *disk { return openDisk(dir) })}
	go s.open() // summing the executable takes as long as go env, which the caller runs next
	return s
}

func openDisk(dir string) *disk {
	if dir == "" {
		base, err := os.UserCacheDir()
		if err != nil {
			return nil
		}
		dir = filepath.Join(base, "gmplint")
	}
	executable, err := os.Executable()
	if err != nil {
		return nil
	}
	tool, err := cache.FileHash(executable)
	if err != nil || os.MkdirAll(dir, 0o777) != nil {
		return nil
	}
	entries, err := cache.Open(dir)
	if err != nil {
		return nil
	}
	return &disk{entries, tool}
}

// Usable reports whether values can be stored, as far as is known.
func (s *Store) Usable() bool { return s != nil && s.open() != nil }

func (s *Store) action(key Digest) cache.ActionID {
	return cache.ActionID(NewHasher().Digest(s.open().tool, key).Sum())
}

// Get returns the value stored under key, or nil.
func Get[T any](s *Store, key Digest) *T {
	if !s.Usable() {
		return nil
	}
	data, _, err := s.open().GetBytes(s.action(key)) // verifies a checksum
	value := new(T)
	if err != nil || gob.NewDecoder(bytes.NewReader(data)).Decode(value) != nil {
		return nil
	}
	return value
}

// Put stores value under key.
func Put[T any](s *Store, key Digest, value *T) {
	var data bytes.Buffer
	if s.Usable() && gob.NewEncoder(&data).Encode(value) == nil {
		_ = s.open().PutBytes(s.action(key), data.Bytes())
	}
}

// Trim removes the entries that went unused for five days. It does so at most once a day.
func (s *Store) Trim() {
	if s.Usable() {
		_ = s.open().Trim()
	}
}
