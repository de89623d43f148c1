package api

// ConnectionType is the family of a source.
type ConnectionType string

// The connection types.
const (
	TypeDB     ConnectionType = "DB"
	TypeAPI    ConnectionType = "API"
	TypeFile   ConnectionType = "FILE"
	TypeCustom ConnectionType = "CUSTOM"
)

// AuthIdentity is the Auth of a connection that has no key.
const AuthIdentity = "identity"

// Connection says how an agent reaches a source. Only the section that Type
// names is set.
type Connection struct {
	Type      ConnectionType `json:"Type"`
	Operator  string         `json:"operator,omitzero"`
	Timezone  string         `json:"timezone,omitzero"`
	PlainKeys []string       `json:"plainKeys,omitzero"`
	// NotSecret points to values that look like credentials and are none.
	NotSecret []string `json:"notSecret,omitzero"`
	// MaskKey is the secret that keyed hash masks are made with.
	MaskKey string `json:"maskKey,omitzero"`
	// Auth is AuthIdentity if the agent signs in as itself, with no stored key.
	Auth string `json:"auth,omitzero"`
	// MaxConcurrentRuns holds across all agents and replicas; 0 is no limit.
	MaxConcurrentRuns int64      `json:"maxConcurrentRuns,omitzero"`
	Blackouts         []Blackout `json:"blackouts,omitempty"`

	DB     *DBConnection     `json:"DB,omitzero"`
	API    *HTTPConnection   `json:"API,omitzero"`
	File   *FileConnection   `json:"FILE,omitzero"`
	Custom *CustomConnection `json:"CUSTOM,omitzero"`
}

// ConnectionOptions are the fields that every section has.
type ConnectionOptions struct {
	SourceSystem     string `json:"sourceSystem"`
	AddServiceColVal string `json:"AddServiceColVal"`
	ColumnDelimiter  string `json:"ColumnDelimiter"`
	LineDelimiter    string `json:"LineDelimiter"`
}

// DBConnection reaches a relational database.
type DBConnection struct {
	ConnectionOptions
	Database         string `json:"DBNm"`
	Alias            string `json:"DBAlias"`
	Host             string `json:"DBServerAddr"`
	Port             string `json:"DBServerPort"`
	User             string `json:"DBUsr"`
	Password         string `json:"DBUsrPwd"`
	Encrypted        string `json:"DBEncryptedConnection"`
	TrustCertificate string `json:"DBTrustCertificate"`
}

// HTTPConnection reaches an HTTP endpoint.
type HTTPConnection struct {
	ConnectionOptions
	URL        string            `json:"APIUrl"`
	AuthMethod string            `json:"APIAuthMethod"`
	TokenURL   string            `json:"APITokenUrl"`
	Headers    map[string]string `json:"APIHeader"`
	Properties map[string]string `json:"APIConnectionProperties"`
}

// FileConnection reaches a file system or an object store.
type FileConnection struct {
	ConnectionOptions
	StorageType string            `json:"StorageType"`
	Name        string            `json:"StorageName"`
	Region      string            `json:"StorageRegion"`
	Host        string            `json:"StorageServerAddr"`
	Port        string            `json:"StorageServerPort"`
	User        string            `json:"StorageUsr"`
	Password    string            `json:"StorageUsrPwd"`
	BasePath    string            `json:"StorageBasePath"`
	Properties  map[string]string `json:"StorageConnectionProperties"`
}

// CustomConnection reaches a queue, or a source that only its agent knows.
type CustomConnection struct {
	ConnectionOptions
	Properties map[string]string `json:"CustomConnectionProperties"`
}

// EncryptRequest asks for an envelope that only SourceSystem can use.
type EncryptRequest struct {
	SourceSystem string `json:"sourceSystem"`
	Value        string `json:"value"`
}

// Encrypted holds an envelope.
type Encrypted struct {
	Value    string  `json:"value"`
	Warnings []Fault `json:"warnings,omitzero"`
}
