package operator

import (
	"regexp"
	"slices"
	"strings"
)

// vendorRules hold only while both URLs are the vendor's own. Behind a
// gateway, the grant, scope and credentials are whatever the gateway expects.
func vendorRules(vendor string, apiHosts, tokenHosts *regexp.Regexp, rules ...Rule) []Rule {
	gateway := func(v Values) bool {
		return v.Has(apiURL) && !apiHosts.MatchString(v.host(apiURL)) || exchanges(v) && v.Has(tokenURL) && !tokenHosts.MatchString(v.host(tokenURL))
	}
	for i := range rules {
		if rules[i].When != "" {
			rules[i].When += ", unless a gateway stands in front of " + vendor
		}
	}
	return append(onlyIf(func(v Values) bool { return exchanges(v) && !gateway(v) }, rules...),
		warns(tokenURL, gateway, "APIUrl or APITokenUrl is not "+vendor+"'s own, so AME takes it for a gateway and leaves out "+vendor+"'s rules. If it is no gateway, check the URLs."))
}

const graphScope = "https://graph.microsoft.com/.default"

var (
	graphHosts        = regexp.MustCompile(`^graph\.microsoft\.com$`)
	graphTokenHosts   = regexp.MustCompile(`^login\.microsoft(online)?\.com$`)
	graphTokenPath    = regexp.MustCompile(`(?i)^/[\w.-]+/oauth2/(v2\.0/)?token/?$`)
	tenantPlaceholder = regexp.MustCompile(`(?i)^/[\w-]*tenant[\w-]*/`)
	anyTenant         = regexp.MustCompile(`(?i)^/(common|organizations|consumers)/`)
)

const resource = property + "resource"

func isFirstGraphVersion(v Values) bool {
	return strings.HasSuffix(strings.TrimRight(strings.ToLower(v.url(tokenURL).Path), "/"), "/oauth2/token")
}

// placeholder refuses a URL that still has the word from a preset's note in place of a name.
func placeholder(path, word, meant string) Rule {
	return refuses(path, func(v Values) bool {
		return slices.Contains(strings.FieldsFunc(v.Get(path), func(r rune) bool { return r == '/' || r == '.' }), word)
	}, "This still has "+word+" from the example. Put "+meant+" in its place.")
}

func graph(id, title, summary string) *Operator {
	const registration = "From the app registration in Entra ID: "
	return &Operator{
		ID: id, Title: title, Summary: summary, apiHosts: graphHosts, Formats: everyFormat,
		Rules: vendorRules("Microsoft Graph", graphHosts, graphTokenHosts,
			needs("for any grant", always, clientID),
			refuses(tokenURL, func(v Values) bool { return tenantPlaceholder.MatchString(v.url(tokenURL).Path) },
				"This still has TENANT from an example. Put your directory's id in its place."),
			refuses(tokenURL, func(v Values) bool { return v.Has(tokenURL) && !graphTokenPath.MatchString(v.url(tokenURL).Path) },
				"Microsoft's token URL is https://login.microsoftonline.com/, your directory's id, and /oauth2/v2.0/token."),
			refuses(tokenURL, func(v Values) bool {
				return grantIs(clientCredentials)(v) && anyTenant.MatchString(v.url(tokenURL).Path)
			},
				"With client credentials nobody signs in, so the URL must name your directory. Put its id in place of common, organizations or consumers."),
			needs("for the client_credentials grant at a v2.0 token URL", func(v Values) bool { return grantIs(clientCredentials)(v) && !isFirstGraphVersion(v) }, scope),
			needs("for the client_credentials grant at a token URL with no v2.0", func(v Values) bool { return grantIs(clientCredentials)(v) && isFirstGraphVersion(v) }, resource),
			refuses(resource, func(v Values) bool { return v.Has(resource) && v.Has(tokenURL) && !isFirstGraphVersion(v) },
				"A v2.0 token URL refuses resource. Remove it, and give the scope "+graphScope+"."),
			refuses(scope, func(v Values) bool {
				return grantIs(clientCredentials)(v) && v.Has(scope) && !strings.HasSuffix(v.Get(scope), ".default")
			}, "With client credentials the scope must be "+graphScope+". Grant permissions such as Sites.Selected in the app registration."),
		),
		Presets: []Preset{{
			ID: id, Title: title + " through Graph",
			Values: oauthValues(clientCredentials, Entry{apiURL, "https://graph.microsoft.com/v1.0"}, Entry{scope, graphScope}),
			StillNeeded: []Entry{
				{tokenURL, "https://login.microsoftonline.com/TENANT/oauth2/v2.0/token, with your directory's id as TENANT."},
				{clientID, registration + "the application (client) id."},
				{clientSecret, registration + "a client secret's value, not its id."},
			},
		}},
	}
}

var (
	salesforceHosts = regexp.MustCompile(`\.salesforce\.com$`)
	salesforceLogin = regexp.MustCompile(`^(login|test)\.salesforce\.com$`)
	salesforceApp   = []Entry{
		{apiURL, "Your organisation's address, usually its My Domain: https://NAME.my.salesforce.com."},
		{tokenURL, "https://NAME.my.salesforce.com/services/oauth2/token, with your My Domain."},
		{clientID, "The connected app's consumer key."},
		{clientSecret, "The connected app's consumer secret."},
	}
)

var salesforce = &Operator{
	ID: "salesforce", Title: "Salesforce Service Cloud", Summary: "Reads records from Salesforce's REST API.", apiHosts: salesforceHosts,
	Rules: vendorRules("Salesforce", salesforceHosts, salesforceHosts,
		needs("for the password grant", grantIs(passwordGrant), clientID, clientSecret),
		needs("with private_key", isSet(privateKey), clientID, property+"subject"),
		placeholder(apiURL, "NAME", "your My Domain"),
		placeholder(tokenURL, "NAME", "your My Domain"),
		refuses(tokenURL, func(v Values) bool {
			return v.Has(tokenURL) && !strings.HasSuffix(v.url(tokenURL).Path, "/services/oauth2/token")
		},
			"Salesforce's token URL ends in /services/oauth2/token."),
		refuses(tokenURL, func(v Values) bool {
			return grantIs(clientCredentials)(v) && salesforceLogin.MatchString(v.host(tokenURL))
		},
			"Salesforce takes client credentials only at your My Domain. Use https://NAME.my.salesforce.com/services/oauth2/token."),
		warns(grantType, grantIs(passwordGrant), "Salesforce's password grant works only until 2027-02-20. Move to client_credentials."),
		warns(scope, func(v Values) bool { return grantIs(passwordGrant)(v) && v.Has(scope) }, "Salesforce's password grant takes no scope. Remove it."),
	),
	Presets: []Preset{
		{ID: "salesforce-client-credentials", Title: "Salesforce, client credentials", Values: oauthValues(clientCredentials), StillNeeded: salesforceApp},
		{ID: "salesforce-password", Title: "Salesforce, password", Values: oauthValues(passwordGrant), StillNeeded: append(salesforceApp[:4:4],
			Entry{Path: property + "username"}, Entry{property + "password", "The user's password, with the security token appended."})},
	},
}

var (
	talkdeskHosts      = regexp.MustCompile(`(?:^|\.)talkdeskapp(\w*\.[\w.]+)$`)
	talkdeskTokenHosts = regexp.MustCompile(`\.talkdeskid(\w*\.[\w.]+)$`)
)

var talkdesk = &Operator{
	ID: "talkdesk", Title: "Talkdesk", Summary: "Reads Talkdesk's API.", apiHosts: talkdeskHosts,
	Rules: vendorRules("Talkdesk", talkdeskHosts, talkdeskTokenHosts,
		placeholder(tokenURL, "ACCOUNT", "your account's name"),
		refuses(tokenURL, func(v Values) bool {
			region, tokenRegion := talkdeskHosts.FindStringSubmatch(v.host(apiURL)), talkdeskTokenHosts.FindStringSubmatch(v.host(tokenURL))
			documented := func(match []string) bool {
				return match != nil && strings.Contains(" .com .eu ca.com ", " "+match[1]+" ")
			}
			return documented(region) && documented(tokenRegion) && region[1] != tokenRegion[1]
		}, "The two URLs are in different Talkdesk regions. Pair talkdeskid.com with api.talkdeskapp.com, talkdeskid.eu with api.talkdeskapp.eu, or talkdeskidca.com with api.talkdeskappca.com."),
		refuses(tokenURL, func(v Values) bool { return v.Has(tokenURL) && v.url(tokenURL).Path != "/oauth/token" }, "Talkdesk's token URL ends in /oauth/token."),
	),
	Presets: []Preset{{ID: "talkdesk", Title: "Talkdesk", Values: oauthValues(clientCredentials), StillNeeded: left(clientID+" "+clientSecret,
		Entry{apiURL, "Your region's API: https://api.talkdeskapp.com, https://api.talkdeskapp.eu or https://api.talkdeskappca.com."},
		Entry{tokenURL, "https://ACCOUNT.talkdeskid.com/oauth/token; in Europe talkdeskid.eu, in Canada talkdeskidca.com."})}},
}

const googleTokenURL = "https://oauth2.googleapis.com/token"

var googleHosts = regexp.MustCompile(`^(www|sheets)\.googleapis\.com$`)

var googleDrive = &Operator{
	ID: "google-drive", Title: "Google Drive and Sheets", Summary: "Reads files from Google Drive, or ranges from Google Sheets.",
	apiHosts: googleHosts, Formats: everyFormat,
	Rules: vendorRules("Google", googleHosts, regexp.MustCompile(`^oauth2\.googleapis\.com$`),
		refuses(grantType, grantIs(clientCredentials, passwordGrant), "Google does not offer this grant. Use refresh_token, or "+jwtBearerGrant+" for a service account."),
		needs("for the refresh_token grant", grantIs(refreshGrant), clientID),
		needs("with private_key", isSet(privateKey), clientEmail, scope),
		refuses(tokenURL, func(v Values) bool { return v.Has(tokenURL) && v.url(tokenURL).Path != "/token" }, "Google's token URL is "+googleTokenURL+"."),
		warns(assertion, func(v Values) bool { return grantIs(jwtBearerGrant)(v) && v.Has(assertion) },
			"Google takes a signed JWT for an hour at most, and runs fail from then on. Give the service account's private_key and client_email in its place."),
	),
	Presets: []Preset{{
		ID: "google-service-account", Title: "Google Drive, service account",
		Values: oauthValues(jwtBearerGrant, Entry{apiURL, "https://www.googleapis.com/drive/v3"}, Entry{tokenURL, googleTokenURL},
			Entry{scope, "https://www.googleapis.com/auth/drive.readonly"}),
		StillNeeded: []Entry{
			{clientEmail, "From the service account's key file: client_email. Share the files with this address."},
			{privateKey, "From the service account's key file: private_key."},
		},
	}},
}
