package secret

import (
	"strings"
	"testing"
)

const random = "k9Qw3Zr7Lm2Xp5Vb8Nc1Td4Hs6Jf0GyUaEoI"

func TestMask(t *testing.T) {
	begin, end := "-----BEGIN PRIVATE"+" KEY-----\n", "\n-----END PRIVATE"+" KEY-----"
	for in, want := range map[string]string{
		"use ghp" + "_" + random + ".":                "use *.",
		"sk-ant" + "-api03-" + random:                 "*",
		"AKIA" + "Q7ZR2LM9XP4VB8NC":                   "*",
		"eyJ" + "hbGciOiJIUzI1.eyJ" + "zdWIiOiIx.abc": "*",
		"a\n" + begin + random + end + "\nb":          "a\n*\nb",
		begin + random + "\ncut short":                "*\ncut short",
		"postgres://bob:p@ss@db:5432/x":               "postgres://bob:*@db:5432/x",
		"-H 'Authorization: Bearer abc.def'":          "-H 'Authorization: Bearer *'",
		"DB_PASSWORD=hunter make":                     "DB_PASSWORD=* make",
		`{"api_key": "plain words", "n": 1}`:          `{"api_key": "*", "n": 1}`,
		"password: hunter22":                          "password: *",
		"x?access_token=abc&y=1":                      "x?access_token=*&y=1",
		"login --password hunter22":                   "login --password *",
	} {
		if got, want := Mask(in), strings.ReplaceAll(want, "*", Masked); got != want || Mask(got) != got {
			t.Errorf("Mask(%q) = %q, want %q", in, got, want)
		}
	}
}

func TestMaskLeavesOrdinaryText(t *testing.T) {
	for _, s := range []string{
		"commit 4143683f0c1d2e9a8b7c6d5e4f3a2b1c0d9e8f7a", "unexpected token: identifier", "input_tokens=1200", "TOKEN=$GITHUB_TOKEN",
		"token := next()", "if token == other {", "http://localhost:8080/@me", "task-management-service-for-everyone",
		"--- PASS: TestToken (0.00s)", "Authorization: required", "the --token flag", "secret: true",
	} {
		if got := Mask(s); got != s {
			t.Errorf("Mask(%q) = %q", s, got)
		}
	}
}

func TestHolds(t *testing.T) {
	for s, want := range map[string]bool{
		"ghp" + "_" + random:                       true,
		"AKIA" + "Q7ZR2LM9XP4VB8NC":                true,
		"AKIA" + "IOSFODNN7EXAMPLE":                false,
		"sk-" + strings.Repeat("a", 40):            false,
		`"-----BEGIN PRIVATE` + ` KEY-----" + pem`: false,
	} {
		if Holds(s) != want {
			t.Errorf("Holds(%q) = %t", s, !want)
		}
	}
}
