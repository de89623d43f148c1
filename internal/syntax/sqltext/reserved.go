package sqltext

import "strings"

// Words that cannot stand bare as a name. Tests check the PostgreSQL and MySQL
// lists against running servers.
const reservedEverywhere = `all and as asc check column create default desc distinct else for from grant group having in
	intersect into is like not null on or order select table then to union unique where with `

var (
	commonWords = wordSet(reservedEverywhere + `any between by case constraint cross current_date current_time
		current_timestamp current_user delete drop end except exists foreign full inner insert join left outer primary
		references right set update user values when`)

	postgresWords = wordSet(reservedEverywhere + `analyse analyze any array asymmetric authorization binary both case cast
		collate collation concurrently constraint cross current_catalog current_date current_role current_schema
		current_time current_timestamp current_user deferrable do end except false fetch foreign freeze full ilike
		initially inner isnull join lateral leading left limit localtime localtimestamp natural notnull offset only outer
		overlaps placing primary references returning right session_user similar some symmetric system_user tablesample
		trailing true user using variadic verbose when window`)

	sqlServerWords = wordSet(reservedEverywhere + `add alter any authorization backup begin between break browse bulk by
		cascade case checkpoint close clustered coalesce collate commit compute constraint contains containstable
		continue convert cross current current_date current_time current_timestamp current_user cursor database dbcc
		deallocate declare delete deny disk distributed double drop dump end errlvl escape except exec execute exists
		exit external fetch file fillfactor foreign freetext freetexttable full function goto holdlock identity
		identity_insert identitycol if index inner insert join key kill left lineno load merge national nocheck
		nonclustered nullif of off offsets open opendatasource openquery openrowset openxml option outer over percent
		pivot plan precision primary print proc procedure public raiserror read readtext reconfigure references
		replication restore restrict return revert revoke right rollback rowcount rowguidcol rule save schema
		securityaudit semantickeyphrasetable semanticsimilaritydetailstable semanticsimilaritytable session_user set
		setuser shutdown some statistics system_user tablesample textsize top tran transaction trigger truncate
		try_convert tsequal unpivot update updatetext use user values varying view waitfor when while writetext`)

	oracleWords = wordSet(reservedEverywhere + `access add alter any audit between by char cluster comment compress
		connect current date decimal delete drop exclusive exists file float identified immediate increment index initial
		insert integer level lock long maxextents minus mlslabel mode modify noaudit nocompress nowait number of offline
		online option pctfree prior public raw rename resource revoke row rowid rownum rows session set share size
		smallint start successful synonym sysdate trigger uid update user validate values varchar varchar2 view whenever`)

	// MariaDB's words are included: quoting a name never changes its meaning there.
	mySQLWords = wordSet(reservedEverywhere + `accessible add alter analyze asensitive before between bigint binary blob
		both by call cascade case change char character collate condition constraint continue convert cross cube
		cume_dist current_date current_role current_time current_timestamp current_user cursor database databases
		day_hour day_microsecond day_minute day_second dec decimal declare delayed delete delete_domain_id dense_rank
		describe deterministic distinctrow div do_domain_ids double drop dual each elseif empty enclosed escaped except
		exists exit explain external false fetch first_value float float4 float8 force foreign fulltext function generated get
		grouping groups high_priority hour_microsecond hour_minute hour_second if ignore ignore_domain_ids index infile
		inner inout insensitive insert int int1 int2 int3 int4 int8 integer interval io_after_gtids io_before_gtids
		iterate join json_table key keys kill lag last_value lateral lead leading leave left library limit linear lines load
		localtime localtimestamp lock long longblob longtext loop low_priority manual master_bind
		master_demote_to_replica master_demote_to_slave master_ssl_verify_server_cert match maxvalue mediumblob
		mediumint mediumtext middleint minute_microsecond minute_second mod modifies natural no_write_to_binlog
		nth_value ntile numeric of offset optimize optimizer_costs option optionally out outer outfile over
		page_checksum parallel parse_vcol_expr partition percent_rank portion precision primary procedure purge qualify
		range rank read read_write reads real recursive ref_system_id references regexp release rename repeat replace
		require resignal restrict return returning revoke right rlike row row_number rows schema schemas
		second_microsecond sensitive separator sets set show signal smallint spatial specific sql sql_big_result
		sql_buffer_result sql_cache sql_calc_found_rows sql_no_cache sql_small_result sqlexception sqlstate sqlwarning
		ssl starting stats_auto_recalc stats_persistent stats_sample_pages stored straight_join system tablesample
		terminated tinyblob tinyint tinytext trailing trigger true undo unlock unsigned update usage use using utc_date
		utc_time utc_timestamp values varbinary varchar varcharacter varying vector virtual when while window write xor
		year_month zerofill`)

	// valueWords are values, not names, when they stand alone in a select list.
	valueWords = wordSet(`null true false current_date current_time current_timestamp current_user session_user
		system_user localtime localtimestamp utc_date utc_time utc_timestamp sysdate rownum rowid`)
)

func wordSet(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}
