package socket

import (
	"bytes"
	"errors"
	"io"
	"net"
	"os"
	"testing"
	"time"
)

// inLane returns a socket that is in the one lane, and its peer.
func inLane(t *testing.T) (*tcpSocket, net.Conn) {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	peer, err := net.Dial("tcp", listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	accepted, err := listener.Accept()
	if err != nil {
		t.Fatal(err)
	}
	s := New(accepted, &Lanes{Count: 1}).(*tcpSocket)
	t.Cleanup(func() {
		if peer.Close(); s.Close() == nil && s.lanes.taken.Load() != 0 {
			t.Error("a closed socket kept its lane")
		}
	})
	s.pace.deserving = true
	if s.changeLanes(); s.polled != nil || s.lanes.take() {
		t.Fatal("the socket did not take the lane")
	}
	return s, peer
}

func TestNoByteIsLostInChangingLanes(t *testing.T) {
	s, peer := inLane(t)
	go func() { _, _ = io.Copy(peer, peer) }()
	for round, size := range []int{1, 100, 10_000, 1, 1} {
		sent, got := bytes.Repeat([]byte{byte(round)}, size), make([]byte, size)
		if _, err := s.Write(sent); err != nil {
			t.Fatal(err)
		}
		if _, err := io.ReadFull(s, got); err != nil || !bytes.Equal(got, sent) {
			t.Fatalf("round %d came back changed: %v", round, err)
		}
		s.pace.deserving = round%2 == 1
		s.changeLanes()
	}
}

func TestAWriteThatFillsTheBufferWaits(t *testing.T) {
	s, peer := inLane(t)
	const size = 32 << 20
	received := make(chan int64)
	go func() {
		n, _ := io.Copy(io.Discard, peer)
		received <- n
	}()
	if _, err := s.Write(make([]byte, size)); err != nil || s.CloseWrite() != nil || <-received != size {
		t.Fatalf("not all arrived: %v", err)
	}
}

func TestAReadInALaneCanBeEnded(t *testing.T) {
	for name, c := range map[string]struct {
		end func(Socket, net.Conn) error
		is  func(error) bool
	}{
		"by a deadline": {
			func(s Socket, _ net.Conn) error { return s.SetReadDeadline(time.Unix(1, 0)) },
			func(err error) bool { return errors.Is(err, os.ErrDeadlineExceeded) },
		},
		"by the peer": {func(_ Socket, peer net.Conn) error { return peer.Close() }, func(err error) bool { return errors.Is(err, io.EOF) }},
		"by Close":    {func(s Socket, _ net.Conn) error { return s.Close() }, func(err error) bool { return err != nil }},
	} {
		s, peer := inLane(t)
		ended := make(chan error)
		go func() {
			_, err := s.Read(make([]byte, 1))
			ended <- err
		}()
		if err := c.end(s, peer); err != nil {
			t.Fatal(err)
		}
		if err := <-ended; !c.is(err) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestACrowdedServerGivesNoLane(t *testing.T) {
	lanes := &Lanes{Count: 2}
	var p pace
	for _, others := range []int64{1, 10} {
		// The window starts in the future, so that its reads count as quick.
		for p.started = time.Now().Add(time.Hour); !p.note(lanes); {
			lanes.reads.Add(others)
		}
		if p.deserving != (others == 1) {
			t.Errorf("among %d others, deserving is %t", others, p.deserving)
		}
	}
}
