package launcher

import "testing"

func TestSameRelease(t *testing.T) {
	const commit = "v0.0.0-20270102173403-95b3b3f00000"
	for other, want := range map[string]bool{
		commit: true, commit + "+dirty": true, "(devel)": true, "": true, "v0.0.0-20270101000000-80ac6f000000": false, "v1.0.0": false,
	} {
		if sameRelease(commit, other) != want || sameRelease(other, commit) != want {
			t.Errorf("%q against %q: want %v", commit, other, want)
		}
	}
}
