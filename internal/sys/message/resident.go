package message

import "unsafe"

// Memory is that of a device.
type Memory interface {
	// Allocate returns the address of so many bytes.
	Allocate(bytes int) uint64
	Upload(dst uint64, src []byte)
	Download(dst []byte, src uint64)
}

// A Resident is a network whose buffers can live on a device. The host's bytes then only name the buffer.
// It serves [Link.Exchange]: what is staged reaches the device when all transfers have ended.
type Resident struct {
	Network
	Memory Memory
	// Direct says that the network takes addresses on the device. Else each message is staged through the host.
	Direct bool

	mirrors  []mirror
	open     int      // transfers that have not ended
	arriving [][]byte // their staged receives
}

type mirror struct {
	host    []byte
	address uint64
}

// Address returns the place on the device of all or part of a buffer that was put there, or 0.
func (r *Resident) Address(data []byte) uint64 {
	for _, m := range r.mirrors {
		if offset := uintptr(unsafe.Pointer(unsafe.SliceData(data))) - uintptr(unsafe.Pointer(&m.host[0])); offset < uintptr(len(m.host)) {
			return m.address + uint64(offset)
		}
	}
	return 0
}

// Put copies a buffer to the device, where it has room up to its capacity.
func (r *Resident) Put(data []byte) {
	if len(data) == 0 {
		return
	}
	if r.Address(data) == 0 {
		r.mirrors = append(r.mirrors, mirror{data[:cap(data)], r.Memory.Allocate(cap(data))})
	}
	r.Memory.Upload(r.Address(data), data)
}

// Get copies a buffer back.
func (r *Resident) Get(data []byte) {
	if address := r.Address(data); address != 0 {
		r.Memory.Download(data, address)
	}
}

// Start moves a buffer that was put on the device from there or to there, and others as they are.
func (r *Resident) Start(t Transfer, id int32) {
	switch address := r.Address(t.Data); {
	case address == 0:
	case r.Direct:
		t.Data = unsafe.Slice(*(**byte)(unsafe.Pointer(&address)), len(t.Data))
	case t.Send:
		r.Get(t.Data)
	default:
		r.arriving = append(r.arriving, t.Data)
	}
	r.open++
	r.Network.Start(t, id)
}

// Poll also ends the staging.
func (r *Resident) Poll(before []int32) ([]int32, error) {
	ended, err := r.Network.Poll(before)
	for r.open -= len(ended) - len(before); r.open == 0 && len(r.arriving) > 0; r.arriving = r.arriving[1:] {
		r.Put(r.arriving[0])
	}
	return ended, err
}
