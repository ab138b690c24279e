package egress

import (
	"net/netip"
	"slices"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"
)

func entries(texts ...string) []Host { return ParseEntries(texts) }

func TestEntriesHaveOneSpelling(t *testing.T) {
	for entry, want := range map[string]string{
		"Example.COM.": "example.com", "example.com:8443": "example.com:8443", "*.example.com": "*.example.com",
		"127.0.0.1:5432": "127.0.0.1:5432", "[::1]:5432": "[::1]:5432", "localhost:80": "localhost:80",
		"[::ffff:10.0.0.1]:1": "10.0.0.1:1", "fd00::1": "fd00::1", "db": "db", "true": "true", "1.e5": "1.e5",
	} {
		host, err := ParseEntry(entry)
		if err != nil || host.String() != want {
			t.Errorf("%s gives %s, %v", entry, host, err)
		}
		var config map[string][]any
		line := AllowLine(nil, []Host{host})
		if err := yaml.Unmarshal([]byte(line), &config); err != nil || config["allow_hosts"][0] != want {
			t.Errorf("%s is read as %v, %v", line, config, err)
		}
	}
}

func TestAWrongEntrySaysWhatToWrite(t *testing.T) {
	for entry, want := range map[string]string{
		"https://user:word@example.com/a": "only its host: example.com", "10.0.0.0/8": "range", "": "a host's name",
		"*": "network: open", "*.com": "before a domain", "a.*.com": "before a domain", "*.10.0.0.1": "without a star",
		"localhost": `"localhost:5432"`, "::1": `"[::1]:5432"`, "0.0.0.0:80": "127.0.0.1", "a.com:0": "port", "a.com:70000": "port",
		"a.com:": "a host's name", "a b": "a host's name", "bücher.example": "ASCII", "5432": "a host's name",
		"0x7f.1": "a host's name", "[fe80::1%eth0]:80": "a host's name", strings.Repeat("a.", 130) + "com": "a host's name",
	} {
		if _, err := ParseEntry(entry); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %q", entry, err, want)
		}
	}
}

func TestHostsAreFoundInSettings(t *testing.T) {
	const text = `https://a.test,direct|http://u:p@B.test:8080/x "https://a.test:443" sum+https://c.test+key http://localhost ftp://d.test`
	if got := Join(HostsIn(text)); got != "a.test, b.test:8080, c.test, localhost:80" {
		t.Error(got)
	}
}

func TestZones(t *testing.T) {
	for want, addresses := range map[zone]string{
		public:    "192.0.2.1 2001:db8::1 64:ff9b::c000:201 172.32.0.1",
		private:   "127.0.0.1 ::1 0.0.0.0 :: 0.1.2.3 10.1.1.1 172.16.0.1 192.168.0.1 100.64.0.1 fd12::1 ::ffff:10.0.0.1 64:ff9b::7f00:1 2002:7f00:1:: 224.0.0.1 255.255.255.255",
		linkLocal: "169.254.169.254 ::ffff:169.254.169.254 64:ff9b::a9fe:a9fe fe80::1%eth0 168.63.129.16 fd00:ec2::254",
	} {
		for address := range strings.FieldsSeq(addresses) {
			if got := zoneOf(netip.MustParseAddr(address)); got != want {
				t.Errorf("%s is in zone %d, want %d", address, got, want)
			}
		}
	}
}

func TestWhereANameMayLead(t *testing.T) {
	rules := Rules{
		Listed: entries("listed.test", "db.test:5432", "*.cdn.test", "10.0.0.9"),
		Named:  entries("mirror.test", "127.0.0.1:3000", "169.254.170.2"),
		Known:  []Host{{Name: "known.test"}, {Name: "192.0.2.7"}, {Name: "api.[a-z][a-z]-*-[0-9].cloud.test"}},
	}
	for asked, want := range map[string]zone{
		"listed.test:443": linkLocal, "listed.test:80": linkLocal, "listed.test:22": nowhere, "a.listed.test:443": nowhere,
		"db.test:5432": linkLocal, "db.test:443": nowhere, "10.0.0.9:443": linkLocal,
		"a.b.cdn.test:443": public, "cdn.test:443": nowhere, "evilcdn.test:443": nowhere,
		"mirror.test:443": private, "127.0.0.1:3000": private, "127.0.0.1:3001": nowhere, "169.254.170.2:80": nowhere,
		"known.test:443": public, "known.test.evil.test:443": nowhere, "192.0.2.7:443": nowhere,
		"api.us-east-1.cloud.test:443": public, "api.s3-us-east-1.cloud.test:443": nowhere, "api.us-a.b-1.cloud.test:443": nowhere,
	} {
		if got := rules.reach(entries(asked)[0]); got != want {
			t.Errorf("%s reaches zone %d, want %d", asked, got, want)
		}
	}
	for asked, want := range map[string]zone{
		"any.test:22": public, "192.0.2.1:443": nowhere, "localhost:80": nowhere, "a.localhost:80": nowhere,
	} {
		if got := (Rules{Learning: true}).reach(entries(asked)[0]); got != want {
			t.Errorf("while learning, %s reaches zone %d, want %d", asked, got, want)
		}
	}

	var all []netip.Addr
	for address := range strings.FieldsSeq("192.0.2.1 10.0.0.9 10.0.0.1 169.254.169.254") {
		all = append(all, netip.MustParseAddr(address))
	}
	for name, count := range map[string]int{"known.test": 2, "mirror.test": 3, "listed.test": 4} {
		if got := rules.permitted(Host{name, 443}, all); !slices.Equal(got, all[:count]) {
			t.Errorf("%s may lead to %v", name, got)
		}
	}
}
