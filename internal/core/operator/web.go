package operator

import (
	"regexp"
	"slices"

	"example.com/ame/api"
	"example.com/ame/internal/syntax/field"
	"example.com/ame/internal/syntax/schedule"
	"example.com/ame/internal/syntax/timetoken"
	"example.com/ame/internal/syntax/watermark"
)

const genericREST = "rest"

// The authentication methods.
const (
	authOAuth = "OAuth 2.0"
	authToken = "Token"
	authBasic = "Basic"
	authNone  = "None"
)

// Paths in an API connection.
const (
	apiURL     = "APIUrl"
	authMethod = "APIAuthMethod"
	tokenURL   = "APITokenUrl"
	header     = "APIHeader/"
	property   = "APIConnectionProperties/"
)

var webAPIs = []*Operator{
	webAPI(&Operator{ID: genericREST, Title: "Generic REST", Summary: "Reads JSON from any HTTP endpoint.", Presets: restPresets}),
	webAPI(&Operator{ID: "heartpace", Title: "Heartpace", apiHosts: regexp.MustCompile(`(^|\.)heartpace\.`),
		Summary: "Heartpace publishes no description of its API, so this is the generic REST contract."}),
	webAPI(salesforce),
	webAPI(talkdesk),
	webAPI(graph("sharepoint", "SharePoint", "Reads the files of a document library through Microsoft Graph.")),
	webAPI(graph("teams", "Microsoft Teams", "Reads the files of a channel, which SharePoint stores, through Microsoft Graph.")),
	webAPI(googleDrive),
}

// webAPI adds what all HTTP operators share.
func webAPI(o *Operator) *Operator {
	o.Type, o.Section, o.RowUnit = api.TypeAPI, webSection, "items"
	o.Rules = slices.Concat(transportRules, authenticationRules, o.Rules)
	o.Destination = []string{apiURL, tokenURL, property + "verify_ssl"}
	o.Export, o.ExportRules = export(webExport, timetoken.Timestamp), pagingRules
	o.Cycles = []string{schedule.Never, schedule.Hourly, schedule.Daily, schedule.Cron}
	if o.Formats == nil {
		o.Formats = []string{"json", Parquet}
	}
	return o
}

var webSection = section(
	field.Field{Name: apiURL, Kind: field.Text, Use: field.Required, Tidy: tidyBaseURL, Help: "The base URL, to which each export's apiPath is appended."},
	field.Field{Name: authMethod, Kind: field.Keyword, Use: field.Required, Choices: []string{authOAuth, authToken, authBasic, authNone},
		Synonyms: map[string]string{"oauth": authOAuth, "oauth2": authOAuth, "oauth 2": authOAuth, "oauth2.0": authOAuth, "bearer": authToken, "apikey": authNone},
		Help:     "OAuth 2.0 fetches a token from APITokenUrl. Token sends bearer_token. Basic fetches a token if there is an APITokenUrl, and otherwise sends bearer_token. None sends only the headers."},
	field.Field{Name: tokenURL, Kind: field.Text, Tidy: tidyURL, Help: "Where the properties are posted in exchange for an access token."},
	field.Field{Name: "APIHeader", Kind: field.Pairs, Open: true, Help: "The headers of each data request.", Fields: field.List{
		{Name: "method", Kind: field.Keyword, Choices: []string{"get", "post"}, Default: "get",
			Help: "Not sent. post puts the parameters in a JSON body, and get in the query."},
		{Name: "allow_redirects", Kind: field.BoolText, Help: "Not sent. true follows redirects; leave it out not to."},
		{Name: "Accept", Kind: field.Text, Help: "The media type to ask for."},
		{Name: "Accept-Language", Kind: field.Text, Help: "The language to ask for."},
		{Name: "Content-Type", Kind: field.Text, Help: "The media type of a posted body."},
		{Name: "User-Agent", Kind: field.Text, Help: "How the agent introduces itself."},
		secret("X-API-Key", "An API key. Providers spell this header in their own ways."),
		secret("Ocp-Apim-Subscription-Key", "The subscription key of an Azure API Management gateway."),
	}},
	field.Field{Name: "APIConnectionProperties", Kind: field.Pairs, Open: true, Help: "The body of the token request, and TLS settings.", Fields: field.List{
		{Name: "grant_type", Kind: field.Text, Tidy: tidyGrant,
			Help: "client_credentials, password, refresh_token, " + jwtBearerGrant + ", or one of the provider's own."},
		{Name: "client_id", Kind: field.Text, Help: "The id of the application that you registered with the provider."},
		secret("client_secret", "The secret of that application."),
		{Name: "username", Kind: field.Text, Help: "The user, for the password grant."},
		secret("password", "That user's password."),
		secret("refresh_token", "The long-lived token of the refresh-token grant."),
		{Name: "scope", Kind: field.Text, Help: "What the token may reach."},
		{Name: "audience", Kind: field.Text, Help: "The API that the token is for. Auth0 needs it."},
		secret("assertion", "The signed JWT of the JWT-bearer grant. It expires, so prefer private_key."),
		secret("private_key", "A key in PEM, with which the agent signs a new JWT for each token. It is never sent."),
		{Name: "private_key_id", Kind: field.Text, Help: "That key's id, for the JWT's kid."},
		{Name: "client_email", Kind: field.Text, Help: "The service account, for the JWT's iss. Left out, client_id is."},
		{Name: "subject", Kind: field.Text, Help: "The user to act as, for the JWT's sub."},
		secret("client_assertion", "A signed JWT that stands in for client_secret."),
		{Name: "client_assertion_type", Kind: field.Text, Help: "For a JWT: " + jwtAssertionType + "."},
		{Name: "resource", Kind: field.Text, Help: "The API's identifier, for older providers."},
		{Name: "token_auth_method", Kind: field.Text, Help: "How the client authenticates, such as client_secret_basic or client_secret_post."},
		secret("bearer_token", "A static token, sent as Authorization: Bearer."),
		{Name: "verify_ssl", Kind: field.BoolText, Default: "true", Help: "false turns off certificate checks on every request."},
		{Name: "cert_file", Kind: field.Text, Help: "The path, on the agent, of a client certificate for mutual TLS."},
		{Name: "key_file", Kind: field.Text, Help: "The path, on the agent, of that certificate's key."},
	}},
)

var webExport = append(field.List{
	{Name: "apiUrl", Kind: field.Text, Help: "Served from the connection's APIUrl."},
	{Name: "apiPath", Kind: field.Text, Use: field.Required, Help: "The route below the connection's URL, such as /v1/orders."},
	{Name: "filterCondition", Kind: field.Pairs, Open: true,
		Help: "The request's parameters. They may hold time values, and one with braces is read as JSON."},
	{Name: "filterColumn", Kind: field.Text, Sparse: true,
		Help: "The field of the records or of the answer whose last value is the cursor. [__LASTFILTERVALUE__] sends it in apiPath or a parameter."},
	{Name: "filterType", Kind: field.Keyword, Default: string(watermark.Opaque), Sparse: true, Choices: filterTypes,
		Help: "What the cursor is: a number, a timestamp, or an opaque value."},
	{Name: "filterOverlap", Kind: field.Text, Sparse: true,
		Help: "How much before the cursor to read again: an amount, or for a timestamp seconds or a span such as 2h. Unless this is 0, times from the 5 minutes before the last run are read again."},
}, pagingFields...)

var transportRules = []Rule{
	refuses(header+"allow_redirects", is(header+"allow_redirects", "false"),
		"Agents follow redirects whenever this key is present, whatever its value. Remove the key to stop them."),
	refuses(header+"verify_ssl", isSet(header+"verify_ssl"),
		"As a header this is only sent to the source, and certificates are still checked. Move it to APIConnectionProperties."),
	warns(property+"verify_ssl", is(property+"verify_ssl", "false"),
		"Certificates are not checked, so anyone on the network path can read the credentials. Trust the issuer on the agent instead."),
	unencrypted(apiURL),
	unencrypted(tokenURL),
	needs("with key_file", isSet(property+"key_file"), property+"cert_file"),
	needs("with cert_file", isSet(property+"cert_file"), property+"key_file"),
}

func unencrypted(path string) Rule {
	return warns(path, func(v Values) bool {
		return v.url(path).Scheme == "http" && !slices.Contains([]string{"localhost", "127.0.0.1", "::1"}, v.host(path))
	}, "Over http, credentials and data travel in the clear. Use https if the source has it.")
}

var restPresets = []Preset{
	{ID: "rest-client-credentials", Title: "OAuth 2.0 client credentials", Values: oauthValues(clientCredentials),
		StillNeeded: left(apiURL + " " + tokenURL + " " + clientID + " " + clientSecret)},
	{ID: "rest-client-certificate", Title: "OAuth 2.0 with a client certificate", Values: oauthValues(clientCredentials),
		StillNeeded: left(apiURL + " " + tokenURL + " " + clientID + " " + property + "cert_file " + property + "key_file")},
	{ID: "rest-bearer-token", Title: "Static bearer token", Values: []Entry{{authMethod, authToken}, {header + "Accept", "application/json"}},
		StillNeeded: left(apiURL + " " + bearerToken)},
}

func oauthValues(grant string, more ...Entry) []Entry {
	return append(more, Entry{authMethod, authOAuth}, Entry{header + "Accept", "application/json"}, Entry{grantType, grant})
}
