package main

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tandem-mt/tandem/core/protocol"
)

// decodeFlags collects the decode options given on the command line, as text by key: their types
// are known only once the model has named its engine.
type decodeFlags struct {
	given map[string]string
}

// decodeFlag is the flag of one decode option.
type decodeFlag struct {
	option protocol.Option
	given  map[string]string
}

func (f decodeFlag) String() string { return f.given[f.option.Key] }
func (f decodeFlag) Type() string   { return string(f.option.Type) }

func (f decodeFlag) Set(text string) error {
	f.given[f.option.Key] = text
	return nil
}

// flagName turns "decode.table_limit" into "table-limit".
func flagName(key string) string {
	return strings.NewReplacer("_", "-", ".", "-").Replace(strings.TrimPrefix(key, protocol.DecodePrefix))
}

// addDecodeFlags gives cmd a flag for each decode option of any built-in engine.
func addDecodeFlags(cmd *cobra.Command) *decodeFlags {
	d := &decodeFlags{given: map[string]string{}}
	flags := cmd.Flags()
	components, _ := builtinService().Describe(context.Background()) // a fault shows when the command runs
	users := map[[2]string][]string{}                                // the engines that give a flag one meaning
	var meanings [][2]string
	for _, engine := range components {
		for _, option := range engine.Decoder().Options {
			name := flagName(option.Key)
			if flags.Lookup(name) == nil {
				if flag := flags.VarPF(decodeFlag{option, d.given}, name, "", ""); option.Type == protocol.Bool {
					flag.NoOptDefVal = "true"
				}
			}
			meaning := [2]string{name, optionHelp(option)}
			if users[meaning] == nil {
				meanings = append(meanings, meaning)
			}
			users[meaning] = append(users[meaning], engine.Name)
		}
	}
	for _, meaning := range meanings {
		flag := flags.Lookup(meaning[0])
		flag.Usage = strings.TrimPrefix(flag.Usage+"\n"+strings.Join(users[meaning], ", ")+": "+meaning[1], "\n")
	}
	return d
}

// values checks the flags, and the settings of --set, against an engine's decode options.
func (d *decodeFlags) values(engine protocol.Component, settings []string) (protocol.Values, error) {
	engine = engine.Decoder()
	for key := range d.given {
		if _, known := engine.Option(key); !known {
			return nil, fmt.Errorf("--%s does not apply to a model of the engine %s", flagName(key), engine.Name)
		}
	}
	values, err := parseSettings(engine, d.given, settings)
	if err == nil {
		values, err = engine.Resolve(values)
	}
	if fault, ok := errors.AsType[*protocol.OptionError](err); ok {
		return nil, d.blame(fault)
	}
	return values, err
}

// blame names the flag behind a fault, if one set the option.
func (d *decodeFlags) blame(fault *protocol.OptionError) error {
	if _, byFlag := d.given[fault.Key]; byFlag {
		return fmt.Errorf("--%s: %s", flagName(fault.Key), fault.Reason)
	}
	return fault
}

// parseOption reads text as the option's type, with commas between the items of a list.
// Text that does not parse stays text, for Resolve to refuse.
func parseOption(option protocol.Option, text string) any {
	if option.List {
		option.List = false
		items := []any{}
		for item := range strings.SplitSeq(text, ",") {
			items = append(items, parseOption(option, item))
		}
		return items
	}
	var value any
	err := errors.ErrUnsupported
	switch option.Type {
	case protocol.Bool:
		value, err = strconv.ParseBool(text)
	case protocol.Int:
		value, err = strconv.ParseInt(text, 10, 64)
	case protocol.Float:
		value, err = strconv.ParseFloat(text, 64)
	}
	if err != nil {
		return text
	}
	return value
}
