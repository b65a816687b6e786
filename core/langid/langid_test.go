package langid

import (
	"fmt"
	"testing"

	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/internal/fixture"
)

func ExampleModel_Rejects() {
	english := Learn([]string{"The children are playing in the garden.", "A woman is reading the paper on the train."})
	for _, line := range []string{"The woman is playing.", "Zwei Hunde laufen über die Wiese.", "Собака бежит.", "3.14 %"} {
		fmt.Println(english.Rejects(line))
	}
	// Output:
	// false
	// true
	// true
	// false
}

func TestOnRealText(t *testing.T) {
	read := func(name string) []string {
		lines, err := corpus.ReadLines(fixture.Shared(t, "data/"+name+".gz"))
		if err != nil {
			t.Fatal(err)
		}
		return lines[:1000]
	}
	english, german := Learn(read("general/dev.en")), Learn(read("general/dev.de"))
	for name, bounds := range map[string][2]int{
		"general/test.en": {0, 20}, "multi30k/test.en": {0, 20}, "general/test.de": {980, 1000}, "multi30k/test.fr": {950, 1000}, "swahili/test.sw": {950, 1000},
	} {
		rejected := 0
		for _, line := range read(name) {
			if english.Rejects(line, german) {
				rejected++
			}
		}
		if t.Log(name, rejected); rejected < bounds[0] || rejected > bounds[1] {
			t.Errorf("%s: %d of 1000 lines are not English, want %d to %d", name, rejected, bounds[0], bounds[1])
		}
	}
}
