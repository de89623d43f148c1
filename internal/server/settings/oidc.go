package settings

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"example.com/ame/api"
	"example.com/ame/internal/access"
	"example.com/ame/internal/model"
	"example.com/ame/internal/syntax/document"
	"example.com/ame/internal/syntax/field"
)

// sharedTrust is what the plain AME_OIDC_ variables say, which is the same for each of their issuers.
type sharedTrust struct {
	access.Trust
	issuers []string
}

// trustIssuers puts those before the ones that have settings of their own.
func (s *Settings) trustIssuers() {
	for i, issuer := range s.sharedTrust.issuers {
		trust := s.sharedTrust.Trust
		trust.Issuer = issuer
		s.OIDC.Trusted = slices.Insert(s.OIDC.Trusted, i, trust)
	}
	s.sharedTrust = sharedTrust{}
}

func list(value string) []string { return strings.Fields(strings.ReplaceAll(value, ",", " ")) }

func isIssuer(text string) bool {
	parsed, _ := url.Parse(text)
	return IsWebAddress(text) && (parsed.Scheme == "https" || IsLoopback(parsed.Hostname()))
}

func setIssuers(s *Settings, value string) error {
	s.sharedTrust.issuers = list(value)
	if slices.ContainsFunc(s.sharedTrust.issuers, func(issuer string) bool { return !isIssuer(issuer) }) {
		return errors.New("must be https URLs, exactly as tokens have them in iss")
	}
	return nil
}

func setAudiences(s *Settings, value string) error {
	s.sharedTrust.Audiences = list(value)
	if len(s.sharedTrust.Audiences) == 0 && len(s.sharedTrust.issuers) > 0 {
		return errors.New("is required with AME_OIDC_ISSUER, or tokens meant for other applications would be taken")
	}
	return nil
}

func setRoleMap(s *Settings, value string) error {
	roles := map[string][]string{}
	for pair := range strings.FieldsFuncSeq(value, func(r rune) bool { return r == ',' }) {
		equals := strings.LastIndexByte(pair, '=') // no role has one, and a subject may
		if equals < 0 {
			return errors.New("must be pairs such as data-team=editor, with commas between")
		}
		if err := addRole(roles, strings.TrimSpace(pair[:equals]), strings.TrimSpace(pair[equals+1:])); err != nil {
			return err
		}
	}
	s.sharedTrust.RoleMap = roles
	return nil
}

func addRole(roles map[string][]string, value, role string) error {
	start, wild := strings.CutSuffix(value, "*")
	switch {
	case !access.IsGrant(role):
		return fmt.Errorf("maps to %q, which is no role: use viewer, editor, admin, code, or one with its system as in agent:Erp", role)
	// repo:acme* would also be repo:acme-evil, which anyone can make.
	case value == "" || wild && !strings.HasSuffix(start, ":") && !strings.HasSuffix(start, "/"):
		return fmt.Errorf("maps %q, which is too wide: give a whole value, or its start up to a : or a / and then *", value)
	}
	roles[value] = append(roles[value], role)
	return nil
}

var providerFields = field.List{
	{Name: "issuer", Kind: field.Text, Use: field.Required, Help: "Give it exactly as tokens have it in iss."},
	{Name: "audience", Kind: field.Names, Use: field.Required, Help: "Without it, tokens meant for other applications would be taken."},
	{Name: "rolesClaim", Kind: field.Text, Default: "roles"},
	{Name: "roleMap", Kind: field.Free},
}

func setProviders(s *Settings, value string) error {
	if value == "" {
		return nil
	}
	providers, err := document.ParseList([]byte(value))
	if err != nil || providers.Kind != document.Array {
		return fmt.Errorf(`must be a JSON list such as [{"issuer":"https://…","audience":"ame"}]: %s`, model.Detail(cmp.Or(err, errors.New("it has no square brackets"))))
	}
	for i, typed := range providers.Items {
		trust, err := readProvider(typed)
		if err != nil {
			return fmt.Errorf("item %d %w", i+1, err)
		}
		s.OIDC.Trusted = append(s.OIDC.Trusted, trust)
	}
	return nil
}

func readProvider(typed *document.Node) (access.Trust, error) {
	var report model.Report
	stored := providerFields.Read(typed, &report)
	if len(report.Errors) > 0 {
		return access.Trust{}, fmt.Errorf("is wrong: %w", &api.Problem{Detail: report.Errors[0].Message, Errors: report.Errors})
	}
	trust := access.Trust{Issuer: stored.Get("issuer").Text, RolesClaim: stored.Get("rolesClaim").Text, RoleMap: map[string][]string{}}
	for _, audience := range stored.Get("audience").Items {
		trust.Audiences = append(trust.Audiences, audience.Text)
	}
	for _, mapped := range stored.Get("roleMap").Items {
		roles := mapped.Items
		if mapped.Kind != document.Array {
			roles = []*document.Node{mapped}
		}
		for _, role := range roles {
			if err := addRole(trust.RoleMap, mapped.Key, role.Text); err != nil {
				return trust, err
			}
		}
	}
	switch {
	case !isIssuer(trust.Issuer):
		return trust, errors.New("needs an https URL as its issuer, exactly as tokens have it in iss")
	case trust.RolesClaim == "sub" && len(trust.RoleMap) == 0:
		return trust, errors.New("needs a roleMap with the claim sub, or a subject called admin would be one")
	}
	return trust, nil
}
