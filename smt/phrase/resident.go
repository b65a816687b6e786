package phrase

import "sync/atomic"

const (
	regionBits  = 16        // the system maps about this much around each byte that is read
	maxResident = 512 << 20 // bytes of a table that a process keeps mapped
)

// A residency keeps a table of many gigabytes from counting towards the process's memory as a whole.
// It notes the regions that were read, and when they are too many it hands all back to the system's
// file cache, from where reading maps them again.
type residency struct {
	mapped []byte
	read   []atomic.Bool // by region; empty if the whole table may stay
	count  atomic.Int64
}

func (r *residency) watch(mapped []byte) {
	if r.mapped = mapped; len(mapped) > maxResident {
		r.read = make([]atomic.Bool, len(mapped)>>regionBits+1)
	}
}

func (r *residency) touch(start, end int) {
	for region := start >> regionBits; region <= end>>regionBits && region < len(r.read); region++ {
		if !r.read[region].Load() && !r.read[region].Swap(true) && r.count.Add(1)%(maxResident>>regionBits) == 0 {
			for i := range r.read {
				r.read[i].Store(false)
			}
			release(r.mapped)
		}
	}
}
