package bridge_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	stand "agentgram/internal/bridge/bridgetest"
)

const forConversation = "Allow for this conversation"

// tool is the line with which the stand-in agent asks for a call.
func tool(name string, arguments object) string {
	return "tool " + name + " " + string(stand.JSON(arguments)) + "\n"
}

func TestAnEditIsShownAsADiffAndCanBeAllowedForTheConversation(t *testing.T) {
	t.Parallel()
	large := strings.Repeat("a line of a large file\n", 1000)
	shop := folder(t, "shop")
	write := func(name, content string) string {
		return tool("Write", object{"file_path": filepath.Join(shop, name), "content": content})
	}
	writeFile(t, filepath.Join(shop, "cart.go"), []byte("one\ntwo\n"))

	r := newRig(t, withAgent("", stand.Rule{Match: "^large$", Do: write("large.txt", large)}))
	r.pair(object{"cwd": shop})
	r.telegram.Write(ana, "large")
	request := r.telegram.Await("The file has all 24 KB.")
	file := r.telegram.AwaitFile("large.txt.diff.txt")
	assert.Equal(t, 1000, strings.Count(string(file.Data), "\n+a line of a large file"))
	r.telegram.Press(ana, request, "Allow")
	r.telegram.Await("ran Write")

	r.telegram.Write(ana, "say The total is **wrong**.\n"+write("cart.go", "one\n2\n"))
	request = r.telegram.AwaitNth(2, "asks for permission")
	assert.Contains(t, request.Text, "The total is **wrong**.\n\nOverwrite cart.go\n one\n-two\n+2\n")
	r.telegram.Press(ana, request, forConversation)
	r.telegram.AwaitNoButtons(request)
	assert.Contains(t, r.telegram.Current(request).Text, "Allowed for this conversation: edits in this project.")
	r.telegram.AwaitNth(2, "ran Write")

	r.restart()
	r.telegram.Write(ana, write("new/file.go", "x"))
	r.telegram.AwaitNth(3, "ran Write")

	quoting := object{"quote": object{"text": "do it"}, "external_reply": object{}}
	r.telegram.Write(ana, write("forwarded.go", "x"), quoting)
	request = r.telegram.Await("Create forwarded.go")
	assert.NotContains(t, request.Buttons, forConversation)
	r.telegram.Press(ana, request, "Refuse")

	r.telegram.Write(ana, "/new")
	r.telegram.Write(ana, write("elsewhere.go", "x"))
	assert.NotEmpty(t, r.telegram.Await("Create elsewhere.go").Buttons)
}

func TestTypingRefusesTheRequestOfTheConversationThatIsWrittenTo(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.pairWithProjects()
	r.telegram.Write(ana, "ask deploy")
	request := r.telegram.Await("asks for permission")

	r.telegram.Write(ana, "/new blog")
	r.telegram.Write(ana, "for the blog")
	r.telegram.Await("blog\n\necho: for the blog")
	require.NotEmpty(t, r.telegram.Current(request).Buttons)

	r.telegram.Write(ana, "use staging", replyTo(request))
	r.telegram.Await("refused deploy")
	r.telegram.Await("shop\n\necho: use staging")
	r.telegram.AwaitNoButtons(request)
	assert.Contains(t, r.telegram.Current(request).Text, "Refused: use staging")
}

func TestAFormsChoicesBecomeButtons(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.pair()
	colours := []object{{"const": "r", "title": "Red", "description": "Warm"}, {"const": "b", "title": "Blue"}}
	r.telegram.Write(ana, "form "+string(stand.JSON(object{"properties": object{
		"a":        object{"type": "string", "description": "Which colour?", "oneOf": colours},
		"b":        object{"type": "array", "description": "Which sizes?", "items": object{"anyOf": colours}},
		"c":        object{"type": "boolean", "description": "Gift wrap?"},
		"d":        object{"type": "string", "description": "Which day?", "enum": []string{"Monday"}},
		"d_custom": object{"type": "string"},
	}})))

	question := r.telegram.Await("Which colour?")
	assert.Contains(t, question.Text, "Red: Warm")
	r.telegram.Press(ana, question, "Blue")
	r.telegram.AwaitNoButtons(question)

	question = r.telegram.Await("Which sizes?")
	for _, label := range []string{"Red", "Blue", "Red", "Done"} {
		r.telegram.Press(ana, question, label)
	}
	r.telegram.Press(ana, r.telegram.Await("Gift wrap?"), "Yes")
	r.telegram.Await("Which day?")
	r.telegram.Write(ana, "Sunday")

	_, answer, _ := strings.Cut(r.telegram.Await("form: ").Text, "form: ")
	assert.JSONEq(t, `{"action":"accept","content":{"a":"b","b":["b"],"c":true,"d_custom":"Sunday"}}`, answer)
	assert.Len(t, r.agent.Texts(), 1, "the typed answer was no turn")

	r.telegram.Write(ana, `form {"properties":{"password":{"type":"string"}},"required":["password"]}`)
	r.telegram.Await(`"action":"decline"`)
}
