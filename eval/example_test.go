package eval_test

import (
	"context"
	"fmt"
	"log"
	"slices"

	"github.com/tandem-mt/tandem/eval"
)

func ExampleScore() {
	hypotheses := []string{"The cat sat on a mat.", "It is raining today."}
	references := []string{"The cat sat on the mat.", "Today it is raining."}

	result, err := eval.Score(eval.DefaultBLEU("en"), hypotheses, references)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s = %.1f %s\n", result.Name, result.Score, result.Details)
	fmt.Println(result.Signature)
	// Output:
	// BLEU = 35.4 75.0/50.0/25.0/16.7 (BP = 1.000 ratio = 1.000 hyp_len = 12 ref_len = 12)
	// nrefs:1|case:mixed|eff:no|tok:13a|smooth:exp|version:2.6.0+tandem
}

func ExampleTable_Sentence() {
	tables, err := eval.Measure(context.Background(), 0, eval.NewTER(eval.DefaultTEROptions()), eval.Corpus{
		References: [][]string{{"today it is raining", "a red house"}},
		Systems:    [][]string{{"it is raining today", "a red house"}},
	})
	if err != nil {
		log.Fatal(err)
	}
	for i := range tables[0].Len() {
		fmt.Println(tables[0].Sentence(i).Score)
	}
	// Output:
	// 25
	// 0
}

// A tuner prepares each reference once, and scores many hypotheses against a decaying background.
func ExampleBLEU_Prepare() {
	bleu := eval.DefaultBLEU("en")
	background := bleu.Prepare("it is raining again today").Stats("it is raining again now").Scale(0.9)

	reference := bleu.Prepare("the cat sat on the mat")
	for _, hypothesis := range []string{"the cat sat on a mat", "a cat is on a mat"} {
		stats := background.Add(reference.Stats(hypothesis))
		fmt.Printf("%.1f %s\n", bleu.Score(stats[:]), hypothesis)
	}
	// Output:
	// 59.1 the cat sat on a mat
	// 31.6 a cat is on a mat
}

func ExampleBootstrap() {
	references := slices.Repeat([]string{"the cat sat on the mat", "it is raining again today"}, 50)
	baseline := slices.Repeat([]string{"the cat sat on a mat", "it rains again today"}, 50)
	improved := slices.Repeat([]string{"the cat sat on a mat", "it is raining again now"}, 50)

	ctx := context.Background()
	tables, err := eval.Measure(ctx, 0, eval.DefaultBLEU("en"), eval.Corpus{
		References: [][]string{references},
		Systems:    [][]string{baseline, improved},
	})
	if err != nil {
		log.Fatal(err)
	}
	estimates, err := eval.Bootstrap(ctx, eval.DefaultBootstrap(), tables...)
	if err != nil {
		log.Fatal(err)
	}
	for _, estimate := range estimates {
		fmt.Printf("%.1f ± %.1f, p = %.3f\n", estimate.Score, estimate.CI, estimate.PValue)
	}
	// Output:
	// 38.7 ± 3.8, p = 1.000
	// 59.4 ± 1.3, p = 0.001
}

func ExampleCopy() {
	tables, err := eval.Measure(context.Background(), 0, eval.Copy{}, eval.Corpus{
		Source:     []string{"Er sagt „ja“.", "Guten Tag", "Berlin"},
		References: [][]string{{`He says "yes".`, "Good day", "Berlin"}},
		Systems:    [][]string{{`er sagt "ja" .`, "Hello", "Berlin"}},
	})
	if err != nil {
		log.Fatal(err)
	}
	result := tables[0].Result()
	fmt.Println(result.Score, result.Details)
	// Output: 50 (1 of 2 lines)
}
