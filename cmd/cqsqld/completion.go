package main

import (
	"embed"
	"os"
	"slices"
	"strings"
	"text/template"

	"github.com/alecthomas/kong"
)

type completionCommand struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"One of ${enum}."`
}

//go:embed completion/*.tmpl
var completionTemplates embed.FS

func (c *completionCommand) Run(parsed *kong.Context) error {
	name := c.Shell + ".tmpl"
	script, err := template.New(name).Funcs(template.FuncMap{
		"words":     func(words []string) string { return strings.Join(words, " ") },
		"zshQuote":  strings.NewReplacer(`'`, `'\''`, `\`, `\\`, `[`, `\[`, `]`, `\]`, `:`, `\:`).Replace,
		"fishQuote": strings.NewReplacer(`'`, `\'`, `\`, `\\`).Replace,
	}).ParseFS(completionTemplates, "completion/"+name)
	if err != nil {
		return err
	}
	return script.Execute(os.Stdout, commandHints(parsed.Model))
}

// commandHint is what a shell needs to know of a command.
type commandHint struct {
	Name, Help string
	IsDefault  bool
	Flags      []valueHint
	Arguments  []valueHint
}

// valueHint is what a shell needs to know of a flag or an argument.
type valueHint struct {
	Name, Help        string
	IsSwitch, Repeats bool
	IsFile, IsDir     bool
	Choices           []string
}

func commandHints(app *kong.Application) (hints []commandHint) {
	for _, command := range app.Children {
		if command.Hidden {
			continue
		}
		hint := commandHint{Name: command.Name, Help: command.Help, IsDefault: command == app.DefaultCmd}
		for _, flag := range slices.Concat(command.AllFlags(true)...) {
			hint.Flags = append(hint.Flags, newValueHint(flag.Value, flag.PlaceHolder))
		}
		for _, argument := range command.Positional {
			hint.Arguments = append(hint.Arguments, newValueHint(argument, argument.Name))
		}
		hints = append(hints, hint)
	}
	return hints
}

// newValueHint knows a path by its type, or by the FILE or DIR that stands for it in --help.
func newValueHint(value *kong.Value, placeholder string) valueHint {
	hint := valueHint{Name: value.Name, Help: value.Help, IsSwitch: value.IsBool(), Repeats: value.IsCumulative()}
	switch kind := value.Tag.Type; {
	case value.Enum != "":
		hint.Choices = value.EnumSlice()
	case strings.EqualFold(placeholder, "DIR") || kind == "existingdir":
		hint.IsDir = true
	case strings.EqualFold(placeholder, "FILE") || kind == "existingfile" || kind == "path":
		hint.IsFile = true
	}
	return hint
}
