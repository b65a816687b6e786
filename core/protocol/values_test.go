package protocol

import (
	"encoding/json"
	"math"
	"reflect"
	"testing"
)

func TestTaskSurvivesJSON(t *testing.T) {
	options := Values{"int": int64(math.MaxInt64), "whole": 1.0, "big": 1e15, "huge": 1e21, "small": 1e-9, "text": "1", "on": true,
		"list": []any{2.0, 0.5}, "empty": []any{}}
	task := Task{Options: options, Inputs: map[string]Input{"loss.0.teacher": {Path: "/model"}}, Losses: map[string][]LossUse{"loss": {{
		Kind: "focal", Options: options, Program: Program{Command: []string{"/focal"}, Stamps: map[string]Stamp{"/focal": {Size: 1, Modified: math.MaxInt64}}}}}}}
	data, err := json.Marshal(task)
	var got Task
	if err == nil {
		err = json.Unmarshal(data, &got)
	}
	if err != nil || !reflect.DeepEqual(got, task) {
		t.Errorf("got %#v, %v from %s", got, err, data)
	}
}
