package pgtest

import "testing"

func TestMain(m *testing.M) { Main(m) }

func TestEachDatabaseIsFreshWithFixedSettings(t *testing.T) {
	const sql = `CREATE TABLE t (); SELECT concat_ws(' ', datcollate, pg_encoding_to_char(encoding),
		current_setting('TimeZone'), current_setting('listen_addresses')) FROM pg_database LIMIT 1`
	for range 2 {
		results, err := Connect(t).Exec(t.Context(), sql).ReadAll()
		if err != nil {
			t.Fatal(err)
		}
		if got, want := string(results[1].Rows[0][0]), "C UTF8 UTC 127.0.0.1"; got != want {
			t.Errorf("settings are %q, want %q", got, want)
		}
	}
}
