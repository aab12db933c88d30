package trial

import "testing"

func TestComplaint(t *testing.T) {
	for output, want := range map[string]string{
		"starting\ncannot listen\nFAIL\n":                 "cannot listen",
		"ERROR: -topic is required\nUsage:\n  -verbose\n": "ERROR: -topic is required",
		"an error, handled\npanic: boom\n\nmain.main()\n": "panic: boom",
	} {
		if got := (&Record{Output: output}).Complaint(); got != want {
			t.Errorf("the complaint of %q is %q, want %q", output, got, want)
		}
	}
}
