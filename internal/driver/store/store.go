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
	disk *cache.Cache
	tool Digest
}

var toolDigest = sync.OnceValues(func() (Digest, error) {
	executable, err := os.Executable()
	if err != nil {
		return Digest{}, err
	}
	return cache.FileHash(executable)
})

// Open returns the store that a value of GMPLINT_CACHE names, or nil if that is
// "off" or cannot be used.
func Open(dir string) *Store {
	switch dir {
	case "off":
		return nil
	case "":
		base, err := os.UserCacheDir()
		if err != nil {
			return nil
		}
		dir = filepath.Join(base, "gmplint")
	}
	tool, err := toolDigest()
	if err != nil || os.MkdirAll(dir, 0o777) != nil {
		return nil
	}
	disk, err := cache.Open(dir)
	if err != nil {
		return nil
	}
	return &Store{disk, tool}
}

func (s *Store) action(key Digest) cache.ActionID {
	return cache.ActionID(NewHasher().Digest(s.tool, key).Sum())
}

// Get returns the value stored under key, or nil.
func Get[T any](s *Store, key Digest) *T {
	if s == nil {
		return nil
	}
	data, _, err := s.disk.GetBytes(s.action(key)) // verifies a checksum
	value := new(T)
	if err != nil || gob.NewDecoder(bytes.NewReader(data)).Decode(value) != nil {
		return nil
	}
	return value
}

// Put stores value under key.
func Put[T any](s *Store, key Digest, value *T) {
	var data bytes.Buffer
	if s != nil && gob.NewEncoder(&data).Encode(value) == nil {
		_ = s.disk.PutBytes(s.action(key), data.Bytes())
	}
}

// Trim removes the entries that went unused for five days. It does so at most once a day.
func (s *Store) Trim() {
	if s != nil {
		_ = s.disk.Trim()
	}
}
