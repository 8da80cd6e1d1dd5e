package secrets

import (
	"strings"
	"testing"
)

func TestAWordlikeSecretIsKnownByItsPlace(t *testing.T) {
	var none *Set
	for name, texts := range map[string][]string{
		"password": {
			`psql -c "alter user a password '§'"`, `psql -c "CREATE ROLE a WITH LOGIN ENCRYPTED PASSWORD E'§' VALID UNTIL 'infinity'"`,
			`psql -c 'alter role a password '\''§'\'''`, `psql -c 'alter role a password '"'"'§'"'"`, "psql <<X\ncreate user a\n  password '§';\nX",
			`psql -c "create user mapping for a server s options (user 'a', password '§')"`, `psql -c 'alter user a password $$§'`,
			`mysql -e "create user 'a'@'%' identified by '§', b identified with caching_sha2_password by \"§\""`,
			`mysql -e "alter user a identified by '§' replace '§'; grant all on *.* to a identified by password '§'"`,
			`mysql -e "set password for 'a'@'h' = password('§'); set password = '§'; set password for a = '§'"`,
			`mysql -e "change master to master_user='a', master_password='§'"`, `sqlcmd -Q "CREATE LOGIN a WITH PASSWORD = N'§'"`,
			`echo "alter user a identified by §;" | sqlplus`, `echo 'alter user a password '§';reboot;'`,
			`psql -c "alter user a password '$PW'"`, `psql -c "alter user a password '$(cat pw)'"`, `psql -c "alter user a password null"; rm "notes"`,
			`mysql -e "create user a identified by random password"`, `grep password 'notes'`, ": create user identified by\nreboot",
			`git commit -m "create user password" notes`, `psql -c "create user a"; grep -c password 'notes'`,
		},
		"token": {
			`curl -H "Authorization: Bearer §" x`, `curl -H 'proxy-authorization:Basic §'`, `http x 'Authorization: §'`,
			`curl -H 'X-Api-Key: §' -H "PRIVATE-TOKEN: §"`, `node -e 'get({"Authorization": "Token §"})'`,
			`curl -H "Authorization: Bearer $TOKEN"`, `write "Authorization: Bearer TOKEN"`, "echo authorization: failed twice", "echo Authorization: Bearer\nreboot",
		},
	} {
		for _, text := range texts {
			for _, secret := range []string{"Summer2026Deploy", random} {
				got := none.Mask(strings.ReplaceAll(text, "§", secret))
				kept := strings.NewReplacer(mask(name), "§", mask("master_password"), "§", mask("X-Api-Key"), "§", mask("PRIVATE-TOKEN"), "§", mask("Authorization"), "§").Replace(got)
				if kept != text || none.Mask(got) != got {
					t.Errorf("%s became %s, then %s", text, got, none.Mask(got))
				}
			}
		}
	}
}
