package store

import (
	"hash/crc32"
)

const (
	// lockClass sets AME's advisory locks apart from other programs'.
	lockClass     = 0x414d45
	migrationLock = -1
	outboxLock    = -2
	countLock     = -3
	// Systems share lockCount locks, so that a write to any number of them fits
	// in PostgreSQL's lock table. Replicas of all releases must agree on it.
	lockCount = 1024
)

func lockOf(systemKey string) int32 { return int32(crc32.ChecksumIEEE([]byte(systemKey)) % lockCount) }

// The two ways to lock. Both give the locks that were not taken. Waiting takes
// them in order and trying never waits, so neither can deadlock.
const (
	tryLocks     = `SELECT n FROM unnest($2::int[]) n WHERE NOT pg_try_advisory_xact_lock($1, n)`
	waitForLocks = `SELECT n FROM unnest($2::int[]) n WHERE pg_advisory_xact_lock($1, n)::text <> ''`
)

// The timeout frees the locks of a replica that is cut off in mid-transaction.
// Every statement here looks rows up by key. The planner settings leave it no
// other way, so a plan made while the tables were empty stays good as they grow.
const configureTransaction = `SELECT
	set_config('idle_in_transaction_session_timeout', $1, true),
	set_config('plan_cache_mode', 'force_generic_plan', true),
	set_config('enable_seqscan', 'off', true),
	set_config('enable_bitmapscan', 'off', true),
	set_config('enable_sort', 'off', true),
	set_config('enable_hashjoin', 'off', true),
	set_config('enable_mergejoin', 'off', true),
	set_config('enable_material', 'off', true),
	set_config('jit', 'off', true)`
