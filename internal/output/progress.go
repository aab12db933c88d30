package output

import (
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
)

// A Progress is a bar that shows on a terminal only. It is safe for concurrent use.
type Progress struct {
	mu  sync.Mutex
	bar *progressbar.ProgressBar
}

// Progress returns a bar that appears at its first update.
func (s *Stream) Progress(label string) *Progress {
	return &Progress{bar: progressbar.NewOptions(1,
		progressbar.OptionSetWriter(s),
		progressbar.OptionSetVisibility(s.Terminal),
		progressbar.OptionSetDescription(label),
		progressbar.OptionSetWidth(24),
		progressbar.OptionShowCount(),
		progressbar.OptionSetPredictTime(false),
		progressbar.OptionThrottle(80*time.Millisecond),
		progressbar.OptionClearOnFinish(),
	)}
}

// Update shows that done of total steps are over.
func (p *Progress) Update(done, total int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.bar.ChangeMax(total)
	_ = p.bar.Set(done) // a bar that cannot be drawn is no reason to stop
}

// Clear wipes the bar so that other text can be written. An update brings it back.
func (p *Progress) Clear() {
	p.mu.Lock()
	defer p.mu.Unlock()
	_ = p.bar.Clear()
}
