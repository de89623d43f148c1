package protection

import "testing"

func TestWhichNamesCanPickTheSameFiles(t *testing.T) {
	for other, want := range map[string]bool{
		"users": true, "users_eu.csv": true, "*.csv": true, ".csv": true, "*_eu.csv": true, "_2.csv": true, "2026": true, "": true, "**/user*": true,
		"orders": false, "orders_*.csv": false, "*.json": false,
	} {
		if got := sameFiles("users*.csv", other); got != want {
			t.Errorf("%q: %t", other, got)
		}
	}
}
