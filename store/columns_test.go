package store

import (
	"reflect"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"agentgram/store/pg"
)

// unsaved names the fields of a struct that none of its columns points to.
func unsaved[T any](columnsOf func(*T) pg.Columns) []string {
	value := new(T)
	var saved []uintptr
	for _, column := range columnsOf(value) {
		field := reflect.ValueOf(column.Field)
		if field.Kind() == reflect.Struct { // a list, or JSON
			field = field.FieldByName("Of")
		}
		saved = append(saved, field.Pointer())
	}

	var names []string
	for _, field := range reflect.VisibleFields(reflect.TypeFor[T]()) {
		address := reflect.ValueOf(value).Elem().FieldByIndex(field.Index).Addr().Pointer()
		inJSON := field.Tag.Get("json") != ""
		if !field.Anonymous && !inJSON && !slices.Contains(saved, address) {
			names = append(names, field.Name)
		}
	}
	return names
}

func TestEveryFieldThatTheRulesChangeHasAColumn(t *testing.T) {
	assert.Empty(t, unsaved(taskColumns))
	assert.Empty(t, unsaved(memberColumns))
	assert.Empty(t, unsaved(tokenColumns))
	assert.Empty(t, unsaved(flagColumns))
	assert.Empty(t, unsaved(confirmationColumns))
	assert.Empty(t, unsaved(challengeColumns))
	assert.Empty(t, unsaved(moderationColumns))
	assert.Equal(t, []string{"Root"}, unsaved(eventColumns))
	assert.Equal(t, []string{"Replies", "Task", "Draft"}, unsaved(recordColumns))
}
