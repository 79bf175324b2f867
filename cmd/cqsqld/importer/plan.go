package importer

import (
	"context"
	"fmt"
	"slices"
)

// plan gives the fields their columns and their readings, and designs the table if there is none.
func (j *job) plan(ctx context.Context) error {
	if err := j.checkNames(); err != nil {
		return err
	}
	assign := j.proposeColumns
	if j.table.exists {
		assign = j.matchColumns
	}
	for _, s := range j.sources {
		if err := assign(s); err != nil {
			return err
		}
	}
	if !j.table.exists {
		if err := j.inferKinds(); err != nil {
			return err
		}
	}
	for _, f := range j.loaded() {
		if err := j.settle(f); err != nil {
			return err
		}
		if f.holdsTimes() {
			f.findQualifiers()
			f.hint = f.zoneHint()
		}
	}
	if !j.table.exists {
		if err := j.chooseTypes(ctx); err != nil {
			return err
		}
	}
	return j.chooseKey(ctx)
}

// checkNames makes sure that the flags name columns of the files.
func (j *job) checkNames() error {
	for flag, names := range map[string][]string{"--text": j.Text, "--time-column": {j.TimeColumn}} {
		for _, name := range names {
			has := func(s *source) bool { return s.find(func(f *field) bool { return f.isIn(name) }) != nil }
			if name != "" && !slices.ContainsFunc(j.sources, has) {
				return fmt.Errorf("%s names %q, which is not a column of %s", flag, name, j.sources[0].Name)
			}
		}
	}
	if j.table.exists && (j.Key != nil || j.Text != nil) {
		j.say("The table exists, so --key and --text change nothing.")
	}
	return nil
}

// loaded returns the fields of all the files that go into a column.
func (j *job) loaded() (fields []*field) {
	for _, s := range j.sources {
		fields = append(fields, s.loaded()...)
	}
	return fields
}

// fieldsFor returns the fields that go into a column, one for each file that has it.
func (j *job) fieldsFor(c *column) (fields []*field) {
	for _, s := range j.sources {
		if f := s.fieldFor(c); f != nil {
			fields = append(fields, f)
		}
	}
	return fields
}
