package cli

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/spf13/cobra"

	"example.com/ame/api"
	"example.com/ame/internal/cli/repo"
)

type streams struct{ Stdout, Stderr string }

// printed gives what write sends to each stream under an --output format.
func printed(output format, write func(*cobra.Command)) streams {
	var stdout, stderr strings.Builder
	command := &cobra.Command{}
	command.Flags().Var(&output, "output", "")
	command.SetOut(&stdout)
	command.SetErr(&stderr)
	write(command)
	return streams{stdout.String(), stderr.String()}
}

func TestTextFromUsersCannotSteerTheTerminal(t *testing.T) {
	for _, c := range []struct{ name, text, want string }{
		{"an escape sequence", "a\x1b[2Jb", "a [2Jb"},
		{"its one-character form", "a\u009b2Jb", "a 2Jb"},
		{"line breaks and tabs", "a\r\nb\tc", "a  b c"},
		{"a change of direction", "a\u202eb", "a b"},
		{"ordinary text in any script", "Köp 売上 →", "Köp 売上 →"},
	} {
		if got := plain(c.text); got != c.want {
			t.Errorf("%s gave %q, want %q", c.name, got, c.want)
		}
	}
}

func TestTheOutputFormatIsOneOfThreeInAnyCase(t *testing.T) {
	for typed, want := range map[string]format{"table": "table", "JSON": "json", "GitHub": "github"} {
		var got format
		if err := got.Set(typed); err != nil || got != want {
			t.Errorf("%s gave %q, %v", typed, got, err)
		}
	}
	if err := new(format).Set("yaml"); err == nil {
		t.Error("yaml is taken")
	}
}

func TestATableHasOneAlignedLineForEachItem(t *testing.T) {
	rows := [][]string{{"Shop.Orders", "bad\n\trow"}, {"Erp", ""}}

	got := printed(asTable, func(command *cobra.Command) {
		table(command, rows, "ALIAS ERROR", func(row []string) []string { return row })
	})

	want := streams{Stdout: "" +
		"ALIAS        ERROR\n" +
		"Shop.Orders  bad  row\n" +
		"Erp\n",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("output (-want +got):\n%s", diff)
	}
}

func TestAnEmptyTableLeavesStdoutEmpty(t *testing.T) {
	got := printed(asTable, func(command *cobra.Command) {
		table(command, nil, "ALIAS", func(row []string) []string { return row })
	})

	if diff := cmp.Diff(streams{Stderr: "There are none.\n"}, got); diff != "" {
		t.Errorf("output (-want +got):\n%s", diff)
	}
}

func TestAFindingIsOneLineForAnEditorOrForGitHub(t *testing.T) {
	for _, c := range []struct {
		name                   string
		finding                repo.Finding
		wantEditor, wantGitHub string
	}{
		{
			name: "at a value",
			finding: repo.Finding{
				File: "Shop/Orders.json", Line: 4, Severity: repo.Error,
				Fault: api.Fault{Pointer: "/suffix", Code: "required", Message: "Fill it in."},
			},
			wantEditor: "Shop/Orders.json:4: error: /suffix: Fill it in.\n",
			wantGitHub: "::error file=Shop/Orders.json,line=4,title=required::/suffix: Fill it in.\n",
		},
		{
			name: "at a folder",
			finding: repo.Finding{
				File: "Shop", Severity: repo.Warning,
				Fault: api.Fault{Code: "check", Message: "Check it."},
			},
			wantEditor: "Shop: warning: Check it.\n",
			wantGitHub: "::warning file=Shop,line=1,title=check::Check it.\n",
		},
		{
			// GitHub would obey a line that starts with two colons.
			name: "with characters that mean something to GitHub",
			finding: repo.Finding{
				File: "a,b:c\n.json", Line: 1, Severity: repo.Error,
				Fault: api.Fault{Code: "invalid", Message: "100%\r\n::notice::x"},
			},
			wantEditor: "a,b:c .json:1: error: 100%  ::notice::x\n",
			wantGitHub: "::error file=a%2Cb%3Ac%0A.json,line=1,title=invalid::100%25%0D%0A::notice::x\n",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			write := func(command *cobra.Command) {
				printFindings(command, command.ErrOrStderr(), []repo.Finding{c.finding})
			}
			if diff := cmp.Diff(streams{Stderr: c.wantEditor}, printed(asTable, write)); diff != "" {
				t.Errorf("for an editor (-want +got):\n%s", diff)
			}
			if diff := cmp.Diff(streams{Stdout: c.wantGitHub}, printed(asGitHub, write)); diff != "" {
				t.Errorf("for GitHub (-want +got):\n%s", diff)
			}
		})
	}
}
