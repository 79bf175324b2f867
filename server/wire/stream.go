package wire

import (
	"bufio"
	"errors"
	"io"
	"slices"

	"github.com/cqsql/cqsql/internal/sqlerr"
	"github.com/cqsql/cqsql/internal/storage/spill"
)

const (
	headerSize = 4
	// maxFrame is the longest frame. A packet goes on until a shorter one.
	maxFrame = 1<<24 - 1

	readBufferSize = 16 << 10
	flushSize      = 32 << 10
	// keptBufferSize is the largest buffer that outlives its command.
	keptBufferSize = 128 << 10
)

var (
	errOutOfOrder = sqlerr.New(sqlerr.PacketsOutOfOrder, "Got packets out of order")
	// errEndless means that a packet was too long even to skip.
	errEndless = errors.New("packet too long to skip")
)

// stream frames packets. Both directions share one sequence number, which a
// packet takes when it is buffered, so nothing may be buffered while the client
// still has something to send.
type stream struct {
	in       *bufio.Reader
	reading  *progress
	payload  []byte
	quota    quota // of payload
	writer   io.Writer
	spooled  *spill.File // what was buffered before out, or nil
	out      []byte
	sequence uint8
}

func frameLength(header []byte) int { return int(header[0]) | int(header[1])<<8 | int(header[2])<<16 }

// readHeader returns the length of the next frame. It consumes nothing if the
// read fails, so it can be tried again after a deadline.
func (s *stream) readHeader() (int, error) {
	header, err := s.in.Peek(headerSize)
	if err != nil {
		return 0, err
	}
	inOrder := header[3] == s.sequence
	s.sequence = header[3] + 1
	if !inOrder {
		return 0, errOutOfOrder
	}
	length := frameLength(header)
	_, err = s.in.Discard(headerSize)
	return length, err
}

// refusal says why a packet was skipped. The connection can go on.
type refusal struct{ error }

// read returns the next packet, which is valid until the next call. Of one that is longer than limit,
// or that there is no memory for, it returns the start and a refusal. It gives up at maxSkip bytes past limit.
func (s *stream) read(limit, maxSkip int) (_ []byte, refused error) {
	s.reading.begin()
	defer s.reading.end()
	s.payload = s.payload[:0]
	total := 0
	for length := maxFrame; length == maxFrame; {
		var err error
		if length, err = s.readHeader(); err != nil {
			return nil, err
		}
		if total += length; total-limit > maxSkip {
			return nil, errEndless
		}
		left := length
		if refused == nil {
			left, err = s.readFrame(length, limit)
			if _, skips := errors.AsType[refusal](err); skips {
				refused = err
				s.keepOnlyStart()
			} else if err != nil {
				return nil, err
			}
		}
		if _, err := s.in.Discard(left); err != nil {
			return nil, err
		}
	}
	return s.payload, refused
}

// readFrame takes memory as the bytes arrive, not on a header's word. It returns how many it has left unread.
func (s *stream) readFrame(length, limit int) (left int, _ error) {
	for left = length; left > 0; {
		have := len(s.payload)
		if have >= limit || have > 0 && have+left > limit {
			return left, refusal{packetTooLarge(limit)}
		}
		step := min(left, max(have, readBufferSize), limit-have)
		if have+step > cap(s.payload) {
			size := max(have+step, min(2*cap(s.payload), limit))
			if length < maxFrame { // the packet ends with this frame
				size = min(size, have+left)
			}
			if err := s.makeRoom(size); err != nil {
				return left, refusal{err}
			}
		}
		s.payload, left = s.payload[:have+step], left-step
		if _, err := io.ReadFull(s.in, s.payload[have:]); err != nil {
			return left, err
		}
	}
	return 0, nil
}

func (s *stream) makeRoom(size int) error {
	s.reading.end() // a wait for memory is not the client's fault
	defer s.reading.begin()
	err := s.quota.resize(copies * size)
	if err == nil {
		s.payload = append(make([]byte, 0, size), s.payload...)
	}
	return err
}

// keepOnlyStart frees a packet's memory before its rest is skipped, but for what says which command it was.
func (s *stream) keepOnlyStart() {
	const start = 16
	s.payload = slices.Clone(s.payload[:min(len(s.payload), start)])
	s.quota.shrink(0)
}

// begin starts a packet. The caller appends its payload to out and passes the
// returned offset to end.
func (s *stream) begin() int {
	s.out = append(s.out, 0, 0, 0, 0)
	return len(s.out) - headerSize
}

func (s *stream) end(start int) {
	length := len(s.out) - start - headerSize
	extra := length / maxFrame
	s.out = append(s.out, make([]byte, extra*headerSize)...)
	// From the last frame back, each moves up to make room for its header.
	for i := extra; i >= 0; i-- {
		size := min(length-i*maxFrame, maxFrame)
		frame := s.out[start+i*(headerSize+maxFrame):]
		if i > 0 {
			copy(frame[headerSize:headerSize+size], s.out[start+headerSize+i*maxFrame:])
		}
		frame[0], frame[1], frame[2], frame[3] = byte(size), byte(size>>8), byte(size>>16), s.sequence+uint8(i)
	}
	s.sequence += uint8(extra + 1)
}

// write buffers a whole packet.
func (s *stream) write(payload []byte) {
	start := s.begin()
	s.out = append(s.out, payload...)
	s.end(start)
}

func (s *stream) dropSpooled() {
	s.spooled.Close()
	s.spooled = nil
}

func (s *stream) flush() error {
	if s.spooled != nil {
		defer s.dropSpooled()
		if _, err := io.Copy(s.writer, s.spooled); err != nil {
			return err
		}
	}
	if len(s.out) == 0 {
		return nil
	}
	_, err := s.writer.Write(s.out)
	s.out = s.out[:0]
	return err
}

// restart gets ready for the next command.
func (s *stream) restart() {
	s.sequence = 0
	if cap(s.payload) > keptBufferSize {
		s.payload = nil
	}
	s.quota.shrink(0)
	if cap(s.out) > keptBufferSize {
		s.out = nil
	}
}
