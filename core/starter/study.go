package starter

import (
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"
)

var (
	dataLine = regexp.MustCompile(`(?m)^data = .*$`)
	dataPath = regexp.MustCompile(`"\{data\}/([^"]*)"`)
)

// Study is a shipped config.
type Study struct {
	Name, Question string
	text           string
}

// Studies reads the configs of a folder. The first line of each is a comment that says what it asks.
func Studies(files fs.FS) (studies []Study, _ error) {
	names, err := fs.Glob(files, "*.toml")
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		text, err := fs.ReadFile(files, name)
		if err != nil {
			return nil, err
		}
		first, _, _ := strings.Cut(string(text), "\n")
		studies = append(studies, Study{strings.TrimSuffix(name, ".toml"), strings.Trim(first, "# \r"), string(text)})
	}
	return studies, nil
}

// Needs lists what the study reads from its data folder.
func (s Study) Needs() (paths []string) {
	for _, match := range dataPath.FindAllStringSubmatch(s.text, -1) {
		if !slices.Contains(paths, match[1]) {
			paths = append(paths, match[1])
		}
	}
	return paths
}

// Config returns the study as it is to be saved in dir, with its corpora in the folder data.
func (s Study) Config(dir, data string) ([]byte, error) {
	data, err := relative(dir, data)
	return []byte(dataLine.ReplaceAllLiteralString(s.text, fmt.Sprint("data = ", quote(data)))), err
}
