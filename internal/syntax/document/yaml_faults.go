package document

import (
	"bytes"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// slip is a mistake that people often make in a line of YAML.
type slip struct {
	pattern *regexp.Regexp
	// repair is what a line that has it becomes without it, as a template for pattern.
	repair string
	fix    string
}

const noBreakSpace = "It has a no-break space, as pasted text often does. Type a plain space in its place."

var slips = []slip{
	{regexp.MustCompile(`^( *)\t\s*`), "$1  ", "It is indented with a tab. YAML takes only spaces there."},
	{regexp.MustCompile(`^([ \x{a0}-]*[\w.-]+:|[ -]*)\x{a0}`), "$1 ", noBreakSpace},
	{regexp.MustCompile(`^([ -]*(?:[\w.-]+: +)?)\[[^\]]*\][^\s#,].*$`), "${1}x", "A value that starts with [ is read as a list. Put quotes around the whole value."},
	{regexp.MustCompile(`^([ -]*[\w.-]+: +)[^'"\[{|>#\s][^#]*: .*$`), "${1}x", `Its value holds ": ", which YAML takes for another key. Put quotes around the value.`},
}

var (
	yamlLine      = regexp.MustCompile(`line (\d+)`)
	unknownAnchor = regexp.MustCompile(`unknown anchor '(.*)' referenced`)
)

// mostRepairs bounds how often a file that does not parse is parsed again.
const mostRepairs = 8

// explainYAML says where and why text is not YAML. The parser's own message may quote a
// password, and often has the line at which a mapping began, and not that of the fault.
func explainYAML(text []byte, refusal error) error {
	if anchor := unknownAnchor.FindStringSubmatch(refusal.Error()); anchor != nil {
		before, _, _ := bytes.Cut(text, []byte("*"+anchor[1]))
		return yamlError(1+bytes.Count(before, []byte("\n")), "A value that starts with * names an anchor, and there is none. Put quotes around the value.")
	}
	lines := strings.Split(strings.ReplaceAll(string(text), "\r\n", "\n"), "\n")
	tries := 0
	for i, line := range lines {
		for _, s := range slips {
			if tries == mostRepairs || !s.pattern.MatchString(line) {
				continue
			}
			tries++
			if isToBlame(lines, i, s) {
				return yamlError(i+1, s.fix)
			}
		}
	}
	line, _ := strconv.Atoi(append(yamlLine.FindStringSubmatch(refusal.Error()), "", "1")[1])
	return yamlError(line, `Check the indentation, and put quotes around a value that starts with [ { * @ or %, or holds ": ".`)
}

// isToBlame reports whether the text up to a line parses with its slip repaired, and the slip
// makes a difference. A slip within a quoted or a block value is only text, and makes none.
func isToBlame(lines []string, at int, s slip) bool {
	parses := func(last string) (yaml.Node, bool) {
		var root yaml.Node
		err := yaml.Unmarshal([]byte(strings.Join(append(lines[:at:at], last), "\n")), &root)
		return root, err == nil
	}
	typed, typedParses := parses(lines[at])
	repaired, repairedParses := parses(s.pattern.ReplaceAllString(lines[at], s.repair))
	if typedParses {
		return repairedParses && countNodes(&repaired) != countNodes(&typed)
	}
	// No amount of spaces may be the right one for a tab.
	_, beforeParses := parses("")
	return repairedParses || beforeParses && strings.Contains(lines[at], "\t")
}

func countNodes(node *yaml.Node) int {
	count := 1
	for _, child := range node.Content {
		count += countNodes(child)
	}
	return count
}

// strayNoBreakSpace matches a key or a plain value in which one stands where YAML wants a plain space.
var strayNoBreakSpace = regexp.MustCompile(`^-?\x{a0}|^[\w.-]+:\x{a0}`)
