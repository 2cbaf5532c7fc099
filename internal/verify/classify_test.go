package verify

import (
	"fmt"
	"strings"
	"testing"
)

func TestClassify(t *testing.T) {
	token := "ghp" + "_" + "k9Qw3Zr7Lm2Xp5Vb8Nc1Td4Hs6Jf0GyUaEoI"
	key := "-----BEGIN RSA PRIVATE" + " KEY-----\n" + strings.Repeat("MIIEpAIB", 8) + "\n"
	cases := []struct {
		path, data string
		class      Class
		name       string
	}{
		{".env", "A=1", Secret, ""},
		{"api/.env.local", "", Secret, ""},
		{".env.example", "API_KEY=your-key", Work, ""},
		{".env.sample", "T=" + token, Secret, ""},
		{".env.test", "PORT=1", Work, ""},
		{"id_rsa.pub", "ssh-rsa AAAA", Work, ""},
		{"deploy.pem", key, Secret, ""},
		{"ca.pem", "-----BEGIN CERTIFICATE-----\nMIIE", Work, ""},
		{"testdata/k.pem", key, Work, ""},
		{"tests/k.pem", key, Work, ""},
		{"conf.py", "T = '" + token + "'", Secret, ""},
		{"doc.md", "ghp_" + strings.Repeat("x", 36), Work, ""},
		{"credentials.json", `{"client_secret": "q8Zr2Lm9Xp4Vb7"}`, Secret, ""},
		{"credentials.go", `password = "q8Zr2Lm9Xp4Vb7"`, Work, ""},
		{".npmrc", "//r/:_authToken=${NPM_TOKEN}", Work, ""},
		{"sub/.npmrc", "//r/:_authToken=abc", Secret, ""},
		{"short", "-----BEGIN PRIVATE" + " KEY-----\nabc\n-----END PRIVATE KEY-----\n", Secret, ""},
		{"elided.md", "-----BEGIN PRIVATE" + " KEY-----\n...\n-----END PRIVATE KEY-----\n", Work, ""},
		{"deploy.key", "x", Secret, ""},
		{"private.pem", "x", Secret, ""},
		{"public_key.pem", "x", Work, ""},
		{"a.p12", "x", Secret, ""},
		{".env-prod", "A=1", Secret, ""},
		{"id_rsa_deploy", "x", Secret, ""},
		{".aws/credentials", "x", Secret, ""},
		{"a/credentials.json", `{"token":"abc"}`, Secret, ""},
		{"service-account.json", `{"private_key": "abc"}`, Secret, ""},
		{"serviceaccount.yaml", "automountServiceAccountToken: false", Work, ""},
		{"venv/lib/python3.11/site-packages/a.py", "", Dependency, "venv"},
		{"e/lib/python3.11/site-packages/a.py", "", Dependency, "e/lib/python3.11/site-packages"},
		{"vendor/bundle/jruby/a.rb", "", Dependency, "vendor"},
		{"web/node_modules/a/.env", "", Dependency, "web/node_modules"},
		{"py3/pyvenv.cfg", "", Dependency, "py3"},
		{"py3/lib/x/__pycache__/a.pyc", "", Dependency, "py3"},
		{"target/CACHEDIR.TAG", "", Dependency, "target"},
		{"src/target/a.rs", "", Work, ""},
		{"env/lib/a.py", "", Work, ""},
		{"build/a.sh", "", Work, ""},
		{"vendor/a/a.go", "", Work, ""},
		{"a/__pycache__/a.pyc", "", Cache, "a/__pycache__"},
		{"a/.DS_Store", "", Cache, ""},
	}
	contents := files{}
	for _, tc := range cases {
		contents[tc.path] = tc.data
	}
	root := tree(t, contents)
	for _, tc := range cases {
		if tc.name == "" {
			tc.name = tc.path
		}
		if class, name := Classify(root, tc.path); class != tc.class || name != tc.name {
			t.Errorf("%s: got %d %q, want %d %q", tc.path, class, name, tc.class, tc.name)
		}
	}
}

func TestEvidence(t *testing.T) {
	root := tree(t, files{"a.go": "1\n2\n3", "Makefile": "1\n", "my docs/b c.md": "1\r\n", "app/[id]/(x)/p.tsx": "1\n", "pkg/deep.go": "1\n", "empty.txt": ""})
	outside := tree(t, files{"x.go": "1\n"})
	for evidence, want := range map[string]string{
		"a.go:3, (./a.go:1-2) and `Makefile:1`.":            "3",
		"[a.go:1](a.go:2), **a.go:1:9**, `a.go`:2; a.go:L3": "5",
		"see my docs/b c.md:1 and app/[id]/(x)/p.tsx:1":     "2",
		root + "/a.go:2 and deep.go:1":                      "2",
		"http://x.io:80/a.go:9 localhost:8080 example.com:443 10.0.0.1:22 at 12:30, 3:1, 2026-01-02T10:00 node:20 exit:0 {\"n\":1} [::1]:80": "0",
		"a.go:4":                    "a.go:4: the file has 3 lines",
		"a.go:2-9":                  "a.go:2-9: the file has 3 lines",
		"a.go:0":                    "a.go:0: lines count up",
		"empty.txt:1":               "empty.txt:1: the file has 0 lines",
		"a.go:1 and (b.go:1)":       "b.go:1: there is no such file",
		"Dockerfile:2":              "Dockerfile:2: there is no such file",
		outside + "/x.go:1":         outside + "/x.go:1: there is no such file",
		"a.go:99999999999999999999": "a.go:99999999999999999999: the file has 3",
	} {
		refs, err := Evidence(root, evidence)
		got := fmt.Sprint(refs)
		if err != nil {
			got = err.Error()
		}
		if !strings.HasPrefix(got, want) {
			t.Errorf("%s: got %q, want %q", evidence, got, want)
		}
	}
}

func BenchmarkClassify(b *testing.B) {
	root := tree(b, files{"src/a/b.go": strings.Repeat("func task-x() {}\n", 500)})
	for b.Loop() {
		Classify(root, "src/a/b.go")
	}
}
