package api

// The values of Fault.Code follow, by subject. FaultCode in openapi.yaml lists the same.

// The request cannot be read or routed.
const (
	CodeCursor     = "cursor"
	CodeEmpty      = "empty"
	CodeEncoding   = "encoding"
	CodeForm       = "form"
	CodeIncomplete = "incomplete"
	CodeMethod     = "method"
	CodeNoRoute    = "no_route"
	CodeNotFound   = "not_found"
	CodeQuery      = "query"
	CodeSyntax     = "syntax"
	CodeTooDeep    = "too_deep"
	CodeTooLarge   = "too_large"
	CodeTooMany    = "too_many"
)

// The caller is not known, or may not do this.
const (
	CodeCode         = "code"
	CodeForeignForm  = "foreign_form"
	CodeInvalidToken = "invalid_token"
	CodeLogin        = "login"
	CodeNoProvider   = "no_provider"
	CodeNoRole       = "no_role"
	CodeNoToken      = "no_token"
	CodeRole         = "role"
	CodeSignedOut    = "signed_out"
	CodeSystem       = "system"
)

// AME cannot serve now, or has failed.
const (
	CodeBusy                = "busy"
	CodeDatabaseFull        = "database_full"
	CodeDatabaseUnavailable = "database_unavailable"
	CodeInternal            = "internal"
	CodeProviderUnavailable = "provider_unavailable"
)

// The request does not fit what is stored.
const (
	CodeBackwards       = "backwards"
	CodeBreaksExport    = "breaks_export"
	CodeCursorExpired   = "cursor_expired"
	CodeDeleted         = "deleted"
	CodeEnded           = "ended"
	CodeEnvironment     = "environment"
	CodeExists          = "exists"
	CodeHasDependents   = "has_dependents"
	CodeHasExports      = "has_exports"
	CodeLeaseLost       = "lease_lost"
	CodeNoBackfill      = "no_backfill"
	CodeNoCheckpoints   = "no_checkpoints"
	CodeNoConnection    = "no_connection"
	CodeNoDatabase      = "no_database"
	CodeNoFilterColumn  = "no_filter_column"
	CodeNoProfile       = "no_profile"
	CodeNoRefreshToken  = "no_refresh_token"
	CodeNoRetry         = "no_retry"
	CodeNoSlots         = "no_slots"
	CodeProtected       = "protected"
	CodeQueueFull       = "queue_full"
	CodeRunLive         = "run_live"
	CodeSelected        = "selected"
	CodeSpent           = "spent"
	CodeStale           = "stale"
	CodeStateMoved      = "state_moved"
	CodeTable           = "table"
	CodeTypeFixed       = "type_fixed"
	CodeWatermarkExists = "watermark_exists"
	CodeWithheld        = "withheld"
)

// A key is missing here or at another replica.
const (
	CodeKeyMissing            = "key_missing"
	CodeNoKeys                = "no_keys"
	CodeReplicaLacksKey       = "replica_lacks_key"
	CodeReplicaSealsOtherwise = "replica_seals_otherwise"
)

// A value is wrong.
const (
	CodeCheck         = "check"
	CodeConflict      = "conflict"
	CodeCycle         = "cycle"
	CodeDuplicate     = "duplicate"
	CodeFuture        = "future"
	CodeInvalid       = "invalid"
	CodeInvalidName   = "invalid_name"
	CodeLeavesHost    = "leaves_host"
	CodeMismatch      = "mismatch"
	CodeNotInCatalog  = "not_in_catalog"
	CodeNotSelected   = "not_selected"
	CodeRequired      = "required"
	CodeRowCap        = "row_cap"
	CodeShortLookBack = "short_look_back"
	CodeSkipsData     = "skips_data"
	CodeSQL           = "sql"
	CodeTimeValue     = "time_value"
	CodeTooLong       = "too_long"
	CodeTruncated     = "truncated"
	CodeType          = "type"
	CodeUnknown       = "unknown"
	CodeUnmasked      = "unmasked"
)

// A secret is out of place, or doubtful.
const (
	CodeBlank             = "blank"
	CodeCredential        = "credential"
	CodeEnvelope          = "envelope"
	CodeEnvelopeBound     = "envelope_bound"
	CodeForeignCiphertext = "foreign_ciphertext"
	CodeForeignReference  = "foreign_reference"
	CodeLineBreak         = "line_break"
	CodeMasked            = "masked"
	CodePasswordInURL     = "password_in_url"
	CodeReference         = "reference"
	CodeUnexpanded        = "unexpanded"
)

// A document may not do what its author means.
const (
	CodeAsText          = "as_text"
	CodeClaimsOnly      = "claims_only"
	CodeConstant        = "constant"
	CodeCountsChunks    = "counts_chunks"
	CodeExpression      = "expression"
	CodeFrequent        = "frequent"
	CodeFromConnection  = "from_connection"
	CodeIgnored         = "ignored"
	CodeName            = "name"
	CodeNoSlash         = "no_slash"
	CodeNotIncremental  = "not_incremental"
	CodeOlderSpelling   = "older_spelling"
	CodeOperatorDiffers = "operator_differs"
	CodeOperatorUnknown = "operator_unknown"
	CodeRepeats         = "repeats"
	CodeUnscheduled     = "unscheduled"
	CodeUnusualCycle    = "unusual_cycle"
	CodeUTCAssumed      = "utc_assumed"
)

// A request was carried out, with an effect that is easy to miss.
const (
	CodeExportsPaused = "exports_paused"
	CodeHeld          = "held"
	CodeNotExported   = "not_exported"
	CodeStateKept     = "state_kept"
	CodeStopped       = "stopped"
	CodeSystemPaused  = "system_paused"
	CodeTakenOver     = "taken_over"
	CodeWaits         = "waits"
	CodeUnselected    = "unselected"
)

// A profile has found something in a source.
const (
	CodeKeyNotUnique   = "key_not_unique"
	CodeKeyNull        = "key_null"
	CodeWatermarkAhead = "watermark_ahead"
)

// The command line has found something in a directory.
const (
	CodePassedOver = "passed_over"
	CodePlaintext  = "plaintext"
	CodeUnnamed    = "unnamed"
	CodeUnreadable = "unreadable"
)
