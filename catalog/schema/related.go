package schema

// Related is what a change of a table's rows sets going.
type Related struct {
	Triggers []*Trigger
	// Parents are the keys of which it is the child, and Children those of which it is the parent.
	Parents, Children []*ForeignKey
}

var unrelated = &Related{}

// RelatedTo returns what must not be changed. Only the first call goes through all tables' triggers and keys.
func (s *Schema) RelatedTo(def *Table) *Related {
	s.relating.Do(func() {
		s.related = map[*Table]*Related{}
		of := func(database, name string) *Related {
			def, _ := Find[*Table](s, database, name)
			if s.related[def] == nil {
				s.related[def] = &Related{}
			}
			return s.related[def]
		}
		for trigger := range All[*Trigger](s) {
			r := of(trigger.Database, trigger.Table)
			r.Triggers = append(r.Triggers, trigger)
		}
		for key := range All[*ForeignKey](s) {
			child, parent := of(key.Database, key.Table), of(key.ParentDatabase, key.ParentTable)
			child.Parents = append(child.Parents, key)
			parent.Children = append(parent.Children, key)
		}
	})
	if r := s.related[def]; r != nil {
		return r
	}
	return unrelated
}
