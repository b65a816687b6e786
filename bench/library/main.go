// Library does the jobs of bench/everything.py through Tandem's Go packages, as their documentation shows:
//
//	library JOB ARG...
//
// Text is Swahili and English. Results go to standard output, or to files in the working directory.
package main

import (
	"bufio"
	"context"
	"errors"
	"io"
	"log"
	"os"
)

const source, target = "sw", "en"

// job is a piece of work, with the number of arguments that it takes.
type job struct {
	args int
	do   func(ctx context.Context, args []string, out io.Writer) error
}

func main() {
	jobs := map[string]job{
		"tokenize":      {1, tokenize},     // TEXT
		"detokenize":    {1, detokenize},   // TOKENS
		"learn":         {4, learn},        // KIND SIZE SOURCE TARGET
		"encode":        {2, encode},       // MODEL TEXT
		"decode":        {2, decode},       // MODEL PIECES
		"estimate":      {1, estimate},     // TOKENS
		"query":         {2, query},        // MODEL TOKENS
		"align":         {3, alignWords},   // MODEL SOURCE TARGET
		"score":         {3, score},        // METRIC REFERENCE OUTPUT
		"filter":        {3, filterPairs},  // KIND SOURCE TARGET
		"noise":         {3, addNoise},     // KIND SOURCE TARGET
		"smt-train":     {4, trainSMT},     // SOURCE TARGET DEV_SOURCE DEV_TARGET
		"smt-translate": {2, translateSMT}, // MODEL TOKENS
		"nmt-train":     {2, trainNMT},     // SOURCE TARGET
		"nmt-translate": {3, translateNMT}, // MODEL TEXT PRECISION
	}
	if len(os.Args) < 3 || jobs[os.Args[1]].args != len(os.Args)-2 {
		log.Fatal("usage: library JOB ARG...; bench/library/main.go lists the jobs")
	}
	out := bufio.NewWriterSize(os.Stdout, 1<<16)
	if err := errors.Join(jobs[os.Args[1]].do(context.Background(), os.Args[2:], out), out.Flush()); err != nil {
		log.Fatal(err)
	}
}
