package corpus_test

import (
	"fmt"
	"strings"

	"github.com/tandem-mt/tandem/core/corpus"
)

func ExampleReader() {
	r, err := corpus.NewReader(strings.NewReader("\ufeffeins\r\n\r\nf\xfcnf\r\n"), "numbers.de")
	if err != nil {
		panic(err)
	}
	defer r.Close()
	for r.Scan() {
		fmt.Printf("%d %q\n", r.Line(), r.Text())
	}
	fmt.Println(r.Err())
	// Output:
	// 1 "eins"
	// 2 ""
	// numbers.de:3: invalid UTF-8; convert the file to UTF-8, with iconv for instance
}
