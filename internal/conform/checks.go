package conform

import (
	"slices"
	"strings"

	"example.com/ame/api"
	"example.com/ame/internal/model"
)

// check is one thing that an agent must get right.
type check struct {
	name, summary string
	// sources are those that can show it; none means all.
	sources []string
	// needs are the features without which the agent is never given such work.
	needs  model.Features
	manual string
	run    func(*trial)
}

func (c check) isNamed(name string) bool { return strings.HasPrefix(c.name+"-", name+"-") }

// The places in the manual.
const (
	onClaims      = "docs/agents.md#1-claim-a-run"
	onReading     = "docs/agents.md#2-read-the-source"
	onLanding     = "docs/agents.md#3-land-the-files"
	onReporting   = "docs/agents.md#4-report"
	onLeases      = "docs/agents.md#5-keep-the-lease"
	onOutages     = "docs/agents.md#6-outlast-ame"
	onFeatures    = "docs/agents.md#features"
	onMasks       = "docs/agents.md#masks"
	onCheckpoints = "docs/agents.md#checkpoints"
	onPaging      = "docs/agents.md#paging"
	onReferences  = "docs/agents.md#references"
	onAPIs        = "docs/agents.md#an-api"
	onFileSources = "docs/agents.md#files"
	onDatabases   = "docs/agents.md#a-database"
	onFiles       = "docs/agents.md#which-files-are-new"
	onProfiles    = "docs/agents.md#probes-discoveries-and-profiles"
)

var (
	postgresOnly = []string{PostgreSQL}
	restOnly     = []string{REST}
	restAndFiles = []string{REST, Files}
	filesOnly    = []string{Files}
)

// checks are in the order in which they run. The first must stay so, and the catalog must come last, since it limits what can be saved.
var checks = []check{
	{"claim", "It asks for work.", nil, 0, onClaims, checkClaim},
	{"first-run", "A first run lands every row.", nil, 0, onReading, checkFirstRun},
	{"incremental", "The next run lands the new rows, and only those.", nil, 0, onReading, checkIncremental},
	{"exact-values", "Large and fractional numbers, odd text and nulls land exactly.", nil, 0, onLanding, checkExactValues},
	{"csv", "It writes CSV.", postgresOnly, 0, onLanding, checkFormat("csv")},
	{"binary", "It copies a file byte for byte.", filesOnly, 0, onLanding, checkBinary},
	{"null-filter", "A row with no filter value lands.", postgresOnly, 0, onReading, checkNullFilter},
	{"columns", "An excluded column does not land.", restAndFiles, 0, onLanding, checkExcludedColumn},
	{"broken-read", "An error after some rows fails the run.", postgresOnly, 0, onReporting, checkBrokenQuery},
	{"broken-read", "An error on a later page fails the run.", restOnly, model.Paging, onReporting, checkBrokenPage},
	{"delete", "It deletes no file before AME has accepted the run.", filesOnly, 0, onFileSources, checkDelete},
	{"late-commit", "A row that commits after a higher one lands.", postgresOnly, 0, onReading, checkLateCommit},
	{"late-commit", "A record that comes after a newer one lands.", restOnly, model.Cursor, onReading, checkLateRecord},
	{"late-commit", "A file that arrives with an old time lands.", filesOnly, model.Files, onFiles, checkLateFile},
	{"empty-run", "A run with nothing new succeeds, and loses no place.", nil, 0, onReporting, checkEmptyRun},
	{"heartbeat", "It keeps its lease while the source is slow.", nil, 0, onLeases, checkHeartbeat},
	{"lost-lease", "It stops a run whose lease is lost, and does the next attempt.", nil, 0, onLeases, checkLostLease},
	{"cancel", "It stops a run that is cancelled, and goes on to the next.", nil, 0, onLeases, checkCancel},
	{"repeated-completion", "It sends a completion again when that or its answer is lost.", nil, 0, onOutages, checkRepeatedCompletion},
	{"restart", "It outlasts AME restarting, idle and in a run.", nil, 0, onOutages, checkRestart},
	{"secret-in-failure", "It reports a failure, and no secret leaks with it.", nil, 0, onReporting, checkSecretInFailure},

	{"rate-limit", "It waits as long as a 429 asks.", restOnly, 0, onAPIs, checkRateLimit},
	{"token-expiry", "It gets a new token when one has expired.", restOnly, 0, onAPIs, checkTokenExpiry},
	{"refresh-token", "It stores a refresh token that rotates.", restOnly, 0, onAPIs, checkRefreshToken},

	{"redirect", "It follows no redirect to another server with its credentials.", restOnly, 0, onAPIs, checkRedirect},
	{"masks", "Masked columns land masked, as every agent masks them.", nil, model.Masks, onMasks, checkMasks},
	{"masks-missing", "A masked field that is not there fails the run.", restAndFiles, model.Masks, onMasks, checkMissingMaskedField},
	{"keyedMasks", "A hash is made under the connection's maskKey.", nil, model.Masks | model.KeyedMasks, onMasks, checkKeyedMasks},
	{"references", "It resolves the references that it may, and no other.", []string{PostgreSQL, REST}, model.References, onReferences, checkReferences},
	{"references", "It resolves the references that it may, and no other.", filesOnly, model.References | model.Masks | model.KeyedMasks, onReferences, checkReferences},
	{"references-cursor", "It resolves no reference that a source has spelled.", restOnly, model.References | model.Cursor, onReferences, checkCursorReference},
	{"timestamp", "A time is reported to its last decimal.", postgresOnly, model.TimestampWatermark, onReporting, checkTimestamp},
	{"opaque", "An opaque value is reported as the source writes it.", postgresOnly, model.OpaqueWatermark, onReporting, checkOpaque},
	{"overlap", "A row that comes within filterOverlap lands.", postgresOnly, model.Overlap, onReading, checkOverlap},
	{"overlap", "A record that comes within filterOverlap lands.", restOnly, model.Overlap | model.Cursor, onReading, checkOverlap},
	{"cursor", "It reports the highest cursor, wherever that stands.", restOnly, model.Cursor, onReporting, checkCursor},
	{"paging-link", "It follows Link headers, past an empty page.", restOnly, model.Paging, onPaging, checkPaging(api.Paging{Type: api.PagingLink})},
	{"paging-nextUrl", "It follows a URL in the answer, past an empty page.", restOnly, model.Paging, onPaging, checkPaging(byNextURL)},
	{"paging-cursor", "It sends a cursor back, past an empty page.", restOnly, model.Paging, onPaging,
		checkPaging(api.Paging{Type: api.PagingCursor, NextPath: "meta.next", Parameter: "cursor"})},
	{"paging-recordField", "It sends the last record's cursor back.", restOnly, model.Paging, onPaging,
		checkPaging(api.Paging{Type: api.PagingCursor, RecordField: "id", Parameter: "starting_after"})},
	{"paging-offset", "It counts records.", restOnly, model.Paging, onPaging, checkPaging(api.Paging{Type: api.PagingOffset, Parameter: "skip"})},
	{"paging-page", "It counts pages, from the first.", restOnly, model.Paging, onPaging,
		checkPaging(api.Paging{Type: api.PagingPage, Parameter: "page", Start: new(int64(0))})},
	{"paging-no-list", "An answer with no list of records fails the run.", restOnly, model.Paging, onPaging, checkMissingRecords},
	{"paging-elsewhere", "It follows no next page to another server.", restOnly, model.Paging, onPaging, checkPagingElsewhere},
	{"files", "A file lands again when it changes, and only then.", filesOnly, model.Files, onFiles, checkChangedFile},
	{"glob", "It lands the files that match filePattern.", filesOnly, model.Glob, onFileSources, checkGlob},
	{"parquet", "It writes Parquet.", nil, model.Parquet, onLanding, checkFormat("parquet")},
	{"checkpoints", "Killed after a checkpoint, it goes on and loses nothing.", postgresOnly, model.Checkpoints, onCheckpoints, checkCheckpoints},
	{"checkpoints", "Killed after a checkpoint, it goes on and loses nothing.", restOnly, model.Checkpoints | model.Cursor, onCheckpoints, checkCheckpoints},
	{"probe", "A probe succeeds only if the source lets it in.", nil, model.Probe, onProfiles, checkProbe},
	{"profile", "A profile has the source's figures.", postgresOnly, model.Profile, onProfiles, checkProfile},
	{"discover", "Its catalog has what can be read, and nothing else.", postgresOnly, model.Discover, onProfiles, checkDiscover},
}

func checksOf(source string) []check {
	return slices.DeleteFunc(slices.Clone(checks), func(c check) bool { return c.sources != nil && !slices.Contains(c.sources, source) })
}

func supportsFiles(claim api.Claim) bool {
	return model.FeaturesNamed(claim.Supports...).Covers(model.Files)
}
