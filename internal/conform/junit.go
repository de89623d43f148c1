package conform

import (
	"encoding/xml"
	"strings"
)

type junitSuite struct {
	XMLName  xml.Name    `xml:"testsuite"`
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Skipped  int         `xml:"skipped,attr"`
	Seconds  float64     `xml:"time,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string     `xml:"name,attr"`
	Class   string     `xml:"classname,attr"`
	Seconds float64    `xml:"time,attr"`
	Failure *junitNote `xml:"failure"`
	Skipped *junitNote `xml:"skipped"`
}

type junitNote struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// JUnit writes the results of a source as the XML that CI servers read.
func JUnit(source string, results []Result) ([]byte, error) {
	suite := junitSuite{Name: "ame conform --source " + source, Tests: len(results)}
	milliseconds := 0
	for _, result := range results {
		c := junitCase{Name: result.Name, Class: "conform." + source, Seconds: result.Seconds}
		switch result.Outcome {
		case Failed:
			suite.Failures++
			c.Failure = &junitNote{Message: result.Happened, Text: strings.Join(result.Details(), "\n")}
		case Skipped:
			suite.Skipped++
			c.Skipped = &junitNote{Message: result.Summary}
		}
		milliseconds += int(result.Seconds * 1000)
		suite.Cases = append(suite.Cases, c)
	}
	suite.Seconds = float64(milliseconds) / 1000
	encoded, err := xml.MarshalIndent(struct {
		XMLName xml.Name `xml:"testsuites"`
		Suite   junitSuite
	}{Suite: suite}, "", "  ")
	return append([]byte(xml.Header), append(encoded, '\n')...), err
}

// Details gives the lines that explain a failure, or none.
func (r Result) Details() []string {
	if r.Outcome != Failed {
		return nil
	}
	lines := []string{"expected: " + r.Expected, "happened: " + r.Happened, "manual:   " + r.Manual}
	for line := range strings.Lines(r.Output) {
		lines = append(lines, "printed:  "+strings.TrimRight(line, "\r\n"))
	}
	return lines
}
