package go126

import (
	"database/sql"
	"testing"
	"testing/synctest"
	"time"
)

// A Scanner reads its argument, and Rows write theirs.
func scans(rows *sql.Rows, name *sql.NullString) {
	buf := make([]byte, 8)
	for range 3 {
		name.Scan(buf)
		name.Scan(&buf)
		go handle(buf)
	}
	var id int
	for rows.Next() {
		rows.Scan(&id)
		go func() { use(id) }() // want `uses id, which the loop goes on changing`
	}
}

type codec interface {
	DecodeAll(v any) error
	ReadPrefix(dst []byte) (int, bool)
}

func namesAreNoEvidence(c codec) {
	buf := make([]byte, 8)
	var n int
	for range 3 {
		c.DecodeAll(&n)
		c.ReadPrefix(buf)
		go func() { use(n); handle(buf) }()
	}
}

func bubbles(t *testing.T) {
	synctest.Test(t, func(*testing.T) {
		var waited, slept, left int
		for i := range 3 {
			waited = i
			go func() { use(waited) }()
			synctest.Wait()
		}
		for i := range 3 {
			slept = i
			go func() { use(slept) }()
			time.Sleep(time.Second)
		}
		for i := range 3 {
			left = i
			go func() { use(left) }() // want `uses left`
		}
		synctest.Wait()
	})
}
