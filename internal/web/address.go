package web

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"

	"github.com/gofrs/flock"

	"belay/internal/atomicfile"
	"belay/internal/exit"
)

const loopback = "127.0.0.1"

// An address is where a plan's page is. It is kept from one server to the next,
// so that a page that is open finds the new one.
type address struct {
	Port  int    `json:"port"`
	Token string `json:"token"`
}

func (a address) host() string { return net.JoinHostPort(loopback, strconv.Itoa(a.Port)) }
func (a address) url() string  { return "http://" + a.host() + "/?token=" + a.Token }

// A socket is a listener on a plan's address, and the lock that goes with it.
type socket struct {
	net.Listener
	address
	lock *flock.Flock
}

// listen opens the address of the named plan, which is kept in the state folder
// dir. A port of 0 stands for the one used last.
func listen(dir, name string, port int) (_ *socket, err error) {
	path := filepath.Join(dir, "serve", fmt.Sprintf("%.8x", sha256.Sum256([]byte(name))))
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	s := &socket{lock: flock.New(path + ".lock")}
	locked, err := s.lock.TryLock()
	if err != nil {
		return nil, err
	}
	if data, err := os.ReadFile(path + ".json"); err != nil || json.Unmarshal(data, &s.address) != nil || len(s.Token) < len(rand.Text()) {
		s.address = address{Token: rand.Text()}
	}
	if !locked {
		return nil, exit.Busy.Errorf("another belay serves %s already. Open:\n  %s", name, s.url())
	}
	defer func() {
		if err != nil {
			_ = s.lock.Unlock()
		}
	}()

	if port != 0 && port != s.Port {
		s.address = address{port, rand.Text()}
	}
	s.Listener, err = net.Listen("tcp", s.host())
	if err != nil && port == 0 {
		// Whoever has the port now may have been sent the token by an open page.
		s.address = address{Token: rand.Text()}
		s.Listener, err = net.Listen("tcp", s.host())
	}
	if err != nil {
		return nil, exit.Refused.Errorf("%w.\nChoose another --port, or leave it out", err)
	}
	s.Port = s.Addr().(*net.TCPAddr).Port
	data, err := json.Marshal(s.address)
	if err == nil {
		err = atomicfile.Write(path+".json", data, 0o600)
	}
	if err != nil {
		_ = s.Close()
		return nil, err
	}
	return s, nil
}
