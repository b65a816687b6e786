package sdk_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/tandem-mt/tandem/core/protocol"
	"github.com/tandem-mt/tandem/plugins/sdk"
)

// echo is an engine that learns nothing and copies its input.
type echo struct {
	Decode struct {
		Case string `toml:"case" choices:"keep,upper" help:"what to do with letters"`
	} `toml:"decode"`
}

func (echo) Plan(sdk.Setup) ([]sdk.Step, error) { return []sdk.Step{{Name: "model"}}, nil }

func (echo) Train(context.Context, *sdk.Job) error { return nil }

func (e echo) Open(context.Context, sdk.Model) (sdk.Translator, error) { return e, nil }

func (e echo) Translate(_ context.Context, lines []string) (lists [][]sdk.Hypothesis, _ error) {
	for _, line := range lines {
		if e.Decode.Case == "upper" {
			line = strings.ToUpper(line)
		}
		lists = append(lists, []sdk.Hypothesis{{Text: line}})
	}
	return lists, nil
}

// A plugin's main function would call sdk.Serve(engine). NewService offers the same in process, as tests need.
func Example() {
	var defaults echo
	defaults.Decode.Case = "keep"
	engine := sdk.NewEngine("echo", "copies its input", defaults)

	ctx, service := context.Background(), sdk.NewService(engine)
	request := protocol.TranslateRequest{Engine: "echo", Options: protocol.Values{"decode.case": "upper"}}
	translator, err := service.Translate(ctx, request)
	if err != nil {
		log.Fatal(err)
	}
	defer translator.Close()
	lists, _ := translator.Translate(ctx, []string{"Guten Tag"})
	fmt.Println(lists[0][0].Text)

	request.Options["decode.case"] = "title"
	_, err = service.Translate(ctx, request)
	fmt.Println(err)
	// Output:
	// GUTEN TAG
	// decode.case: want one of keep, upper, got "title"
}
