package api

import (
	"encoding/json"
	"time"
)

// Role is what a token may do.
type Role string

// The roles.
const (
	RoleViewer Role = "viewer"
	RoleEditor Role = "editor"
	RoleAdmin  Role = "admin"
	RoleAgent  Role = "agent"
)

// TokenRequest asks for a new token. No Systems means every system.
type TokenRequest struct {
	Name      string   `json:"name"`
	Role      Role     `json:"role"`
	Systems   []string `json:"systems,omitzero"`
	AllowCode bool     `json:"allowCode,omitzero"`
	// Expires is a span such as 12h or 90d, or a date or time.
	Expires string `json:"expires,omitzero"`
}

// Token describes a token. Its secret text is set only when it is created.
type Token struct {
	ID        string     `json:"id"`
	Token     string     `json:"token,omitzero"`
	Name      string     `json:"name"`
	Role      Role       `json:"role"`
	Systems   []string   `json:"systems"`
	AllowCode bool       `json:"allowCode"`
	CreatedAt time.Time  `json:"createdAt"`
	ExpiresAt *time.Time `json:"expiresAt,omitzero"`
	RevokedAt *time.Time `json:"revokedAt,omitzero"`
}

// AuditEntry records who did what.
type AuditEntry struct {
	ID        int64           `json:"id"`
	At        time.Time       `json:"at"`
	Actor     string          `json:"actor"`
	TokenID   string          `json:"tokenId,omitzero"`
	Action    string          `json:"action"`
	System    string          `json:"system,omitzero"`
	Alias     string          `json:"alias,omitzero"`
	Detail    json.RawMessage `json:"detail"`
	RequestID string          `json:"requestId,omitzero"`
	// Count and LastAt are set for an entry that stands for an hour's reads of one secret.
	Count  int64     `json:"count,omitzero"`
	LastAt time.Time `json:"lastAt,omitzero"`
}
