package operator

import (
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"example.com/ame/api"
	"example.com/ame/internal/syntax/field"
	"example.com/ame/internal/syntax/schedule"
	"example.com/ame/internal/syntax/timetoken"
)

const (
	storageProperties = "StorageConnectionProperties"
	sftpMethod        = storageProperties + "/connection_method"
	sftpKeyPath       = storageProperties + "/private_ssh_id_path"
	sftpKey           = storageProperties + "/private_key"
	sftpHostKey       = storageProperties + "/host_key"
	s3Endpoint        = storageProperties + "/endpoint_url"
	byPassword        = "user/pass"
	byPrivateKey      = "private_ssh_id"
)

var storageType = field.Field{Name: "StorageType", Kind: field.Keyword, Use: field.Required, Choices: []string{"LOCAL", "S3", "ADLS", "SFTP"},
	Help: "The operator: LOCAL, S3, ADLS or SFTP."}

var storageSection = section(
	storageType,
	field.Field{Name: "StorageName", Kind: field.Text, Help: "A label for people."},
	field.Field{Name: "StorageRegion", Kind: field.Text},
	field.Field{Name: "StorageServerAddr", Kind: field.Text},
	field.Field{Name: "StorageServerPort", Kind: field.IntegerText, Min: 1, Max: 65535},
	field.Field{Name: "StorageUsr", Kind: field.Text},
	secret("StorageUsrPwd", ""),
	field.Field{Name: "StorageBasePath", Kind: field.Text},
	field.Field{Name: storageProperties, Kind: field.Pairs, Open: true, Help: "Settings for the agent, such as its tuning."},
)

var (
	noRegion = ignored("Only S3 has a region.")
	noServer = ignored("Only SFTP has a server.")
)

var fileSystems = []*Operator{
	fileSystem(&Operator{
		ID: "local", Title: "Local file system", Summary: "Reads files from a directory that the agent can see.",
		Section: storageSection.With(required("The root directory, as the agent sees it.", nil), "StorageBasePath").
			With(noRegion, "StorageRegion").With(noServer, "StorageServerAddr", "StorageServerPort").
			With(ignored("A local path needs no credentials."), "StorageUsr", "StorageUsrPwd"),
		Presets: []Preset{{ID: "local", Title: "Local file system", Values: []Entry{{"StorageType", "LOCAL"}}, StillNeeded: left("StorageBasePath")}},
	}),
	fileSystem(&Operator{
		ID: "s3", Title: "Amazon S3", Summary: "Reads objects from an S3 bucket.",
		Section: storageSection.With(required("The bucket's name alone, without s3://.", nil), "StorageName").
			With(required("The bucket's AWS region. With endpoint_url, the store's own name for it, such as auto.", nil), "StorageRegion").
			With(ignored("Put the address of another store than AWS in the property endpoint_url."), "StorageServerAddr", "StorageServerPort").
			With(keys(field.Field{Name: "endpoint_url", Kind: field.Text, Help: "The URL of a store that is not AWS's own, such as R2 or MinIO."}), storageProperties).
			With(helped("The access key's id."), "StorageUsr").With(helped("The secret access key."), "StorageUsrPwd").
			With(helped("The prefix of the keys to read."), "StorageBasePath"),
		Rules:       slices.Concat(bucketRules, endpointRules),
		Keys:        []string{"StorageUsr", "StorageUsrPwd"},
		MayBePublic: true,
		Destination: []string{"StorageRegion"},
		Presets: []Preset{{ID: "s3", Title: "Amazon S3", Values: []Entry{{"StorageType", "S3"}},
			StillNeeded: left("StorageName StorageRegion StorageUsr StorageUsrPwd")}},
	}),
	fileSystem(&Operator{
		ID: "adls", Title: "Azure Data Lake Gen2", Summary: "Reads files from a Data Lake Storage Gen2 file system.",
		Section: storageSection.
			With(required("The storage account's name.", matching(`^[a-z0-9]{3,24}$`, "must be the account's name alone: 3 to 24 lower-case letters and digits.")), "StorageName").
			With(noRegion, "StorageRegion").With(noServer, "StorageServerAddr", "StorageServerPort").
			With(helped("Any text: agents build no client without it, but never use it."), "StorageUsr").
			With(helped("The account key, or a SAS token."), "StorageUsrPwd").
			With(required("The name of the file system (container).", tidyFileSystem), "StorageBasePath"),
		Rules:       []Rule{needs(withoutIdentity, hasNoIdentity, "StorageUsr")},
		Keys:        []string{"StorageUsrPwd"},
		Destination: []string{"StorageName"},
		Presets: []Preset{{ID: "adls", Title: "Azure Data Lake Gen2", Values: []Entry{{"StorageType", "ADLS"}, {"StorageUsr", "unused"}},
			StillNeeded: left("StorageName StorageBasePath StorageUsrPwd")}},
	}),
	fileSystem(&Operator{
		ID: "sftp", Title: "SFTP", Summary: "Reads files from an SFTP server.",
		Section: storageSection.With(noRegion, "StorageRegion").
			With(required("The server's host name or IP address.", hostBeside("StorageServerPort")), "StorageServerAddr").
			With(func(f *field.Field) { f.Default, f.Help = "22", "The server's port." }, "StorageServerPort").
			With(required("The user to sign in as.", nil), "StorageUsr").
			With(helped("The user's password, or the private key's passphrase."), "StorageUsrPwd").
			With(helped("The directory to start from."), "StorageBasePath").
			With(keys(
				field.Field{Name: "connection_method", Kind: field.Keyword, Use: field.Required, Choices: []string{byPassword, byPrivateKey},
					Help: "Use user/pass for a password, or private_ssh_id for a key."},
				field.Field{Name: "private_ssh_id_path", Kind: field.Text, Tidy: tidyKeyPath, Help: "The path of the private key, on the agent."},
				secret("private_key", "The private key itself, with its line breaks, in place of private_ssh_id_path."),
				field.Field{Name: "host_key", Kind: field.Text,
					Help: "The server's public keys as ssh-keyscan prints them, or a SHA256: fingerprint. The agent is to refuse any other server."},
			), storageProperties),
		Rules:       sftpRules,
		Destination: []string{"StorageServerAddr", "StorageServerPort", sftpMethod},
		Presets: []Preset{
			{ID: "sftp-password", Title: "SFTP with a password", Values: sftpValues(byPassword), StillNeeded: left("StorageServerAddr StorageUsr StorageUsrPwd")},
			{ID: "sftp-private-key", Title: "SFTP with a private key", Values: sftpValues(byPrivateKey), StillNeeded: left("StorageServerAddr StorageUsr " + sftpKeyPath)},
		},
	}),
}

var sftpRules = append([]Rule{
	needs("with user/pass", is(sftpMethod, byPassword), "StorageUsrPwd"),
	{Holds: func(v Values) bool { return v.Get(sftpMethod) == byPrivateKey && !v.Has(sftpKey) },
		When: "with private_ssh_id, unless private_key is given", Needs: []string{sftpKeyPath}, Instead: sftpKey},
	refuses(sftpKey, func(v Values) bool { return v.Has(sftpKey) && v.Has(sftpKeyPath) }, "The key is given twice. Remove private_key or private_ssh_id_path."),
	refuses(sftpMethod, func(v Values) bool { return v.Has(sftpKey) && v.Get(sftpMethod) == byPassword },
		"With user/pass the private key would not be used. Use private_ssh_id, or remove private_key."),
	refuses(sftpHostKey, func(v Values) bool {
		text, ok := v.readable(sftpHostKey)
		return ok && !isHostKey(text)
	}, "This must be the server's public key, such as ssh-ed25519 AAAA…, or its fingerprint, such as SHA256:…. ssh-keyscan prints the keys."),
}, privateKeyRules(sftpKey)...)

func sftpValues(method string) []Entry {
	return []Entry{{"StorageType", "SFTP"}, {"StorageServerPort", "22"}, {sftpMethod, method}}
}

// fileSystem adds what all file operators share.
func fileSystem(o *Operator) *Operator {
	conditions := fileConditions
	if o.ID != "s3" {
		conditions = conditions.With(ignored("Only S3 lists partitions."), "find_partitions")
	}
	o.Type, o.Destination = api.TypeFile, append([]string{"StorageType"}, o.Destination...)
	o.Rules = append(keyRules(o), o.Rules...)
	o.Export, o.ExportRules = export(fileExport.With(keys(conditions...), "filterCondition"), timetoken.Timestamp), fileRules
	o.Cycles, o.Formats, o.RowUnit = schedule.Cycles, everyFormat, "rows, or whole files with the binary format"
	return o
}

var (
	awsRegion   = regexp.MustCompile(`^[a-z]{2,4}(-[a-z]+){1,2}-\d{1,2}$`)
	tidyRegion  = matching(awsRegion.String(), "must be an AWS region's code, such as eu-north-1.")
	otherRegion = regexp.MustCompile(`^[A-Za-z0-9][\w-]{0,62}$`)

	bucketName      = regexp.MustCompile(`^[a-z0-9][a-z0-9.-]{1,61}[a-z0-9]$`)
	olderBucketName = regexp.MustCompile(`^[\w.-]{3,255}$`)
	reservedStart   = regexp.MustCompile(`^(xn--|sthree-|amzn-s3-demo-)`)
	reservedEnd     = regexp.MustCompile(`(-s3alias|--ol-s3|\.mrap|--x-s3|--table-s3)$`)
	fileSystemName  = regexp.MustCompile(`^[a-z0-9](-?[a-z0-9])+$`)
)

func isBucketName(name string) bool {
	_, notAnAddress := netip.ParseAddr(name)
	return bucketName.MatchString(name) && !strings.Contains(name, "..") && notAnAddress != nil
}

// isOlderBucket reports a name that us-east-1 allowed until March 2018.
func isOlderBucket(v Values) bool {
	name := v.Get("StorageName")
	return v.Get("StorageRegion") == "us-east-1" && olderBucketName.MatchString(name) && !bucketName.MatchString(name)
}

var bucketRules = onlyIf(isSet("StorageName"),
	refuses("StorageName", func(v Values) bool { return !isBucketName(v.Get("StorageName")) && !isOlderBucket(v) },
		"A bucket's name is 3 to 63 lower-case letters, digits, dots and hyphens, ends in neither, and is no IP address. Leave out s3://, and put a prefix in StorageBasePath."),
	warns("StorageName", isOlderBucket, "Only buckets made before March 2018 have such a name. Check its spelling."),
	refuses("StorageName", func(v Values) bool { return reservedStart.MatchString(v.Get("StorageName")) },
		"AWS reserves names that start like this, so no such bucket exists. Enter your own bucket's name."),
	warns("StorageName", func(v Values) bool { return reservedEnd.MatchString(v.Get("StorageName")) },
		"AWS reserves this ending for access points and special buckets. Check that your agent can read one."),
)

// hasEndpoint also counts the places where people put one for an agent of their own.
func hasEndpoint(v Values) bool {
	return v.Has(s3Endpoint) || v.Has(storageProperties+"/endpoint") || v.Has("StorageServerAddr")
}

var endpointRules = []Rule{
	refuses("StorageRegion", func(v Values) bool {
		return v.Has("StorageRegion") && !hasEndpoint(v) && !awsRegion.MatchString(v.Get("StorageRegion"))
	},
		"StorageRegion must be an AWS region's code, such as eu-north-1. For another store, give its URL in the property endpoint_url."),
	refuses("StorageRegion", func(v Values) bool { return v.Has("StorageRegion") && !otherRegion.MatchString(v.Get("StorageRegion")) },
		"StorageRegion must be one word, such as auto or us-east-1."),
	refuses(s3Endpoint, func(v Values) bool {
		text, ok := v.readable(s3Endpoint)
		_, fix := tidyBaseURL(text)
		return ok && fix != ""
	}, "This must be a whole URL with no user or query, such as https://minio.example.test:9000."),
	unencrypted(s3Endpoint),
}

// systemContainers are those that Azure makes itself.
var systemContainers = []string{"$logs", "$web", "$root", "$blobchangefeed"}

func tidyFileSystem(text string) (stored, fix string) {
	name, _, _ := strings.Cut(text, "/")
	if slices.Contains(systemContainers, name) {
		return text, ""
	}
	if len(name) < 3 || len(name) > 63 || !fileSystemName.MatchString(name) {
		return "", "must start with the file system's name: 3 to 63 lower-case letters, digits and single hyphens between them."
	}
	return text, ""
}

func tidyKeyPath(text string) (stored, fix string) {
	if strings.Contains(text, "PRIVATE KEY") {
		return "", "is the path of a file on the agent, and is not stored as a secret. Put the key itself in the property private_key."
	}
	return text, ""
}
