package transport

import "unsafe"

// Memory is that of a device.
type Memory interface {
	// Allocate returns the address of so many bytes.
	Allocate(bytes int) uint64
	Upload(dst uint64, src []byte)
	Download(dst []byte, src uint64)
}

// A Resident is an endpoint whose buffers can live on a device. The host's bytes then only name the buffer.
type Resident struct {
	Endpoint
	Memory Memory
	// Direct says that the endpoint takes addresses on the device. Else each message is staged through the host.
	Direct bool

	mirrors []mirror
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

// Exchange moves the buffers that were put on the device from there and to there, and others as they are.
func (r *Resident) Exchange(sends, receives []Message) error {
	if r.Direct {
		return r.Endpoint.Exchange(r.onDevice(sends), r.onDevice(receives))
	}
	for _, m := range sends {
		r.Get(m.Data)
	}
	err := r.Endpoint.Exchange(sends, receives)
	for _, m := range receives {
		if address := r.Address(m.Data); address != 0 {
			r.Memory.Upload(address, m.Data)
		}
	}
	return err
}

func (r *Resident) onDevice(messages []Message) []Message {
	moved := make([]Message, len(messages))
	for i, m := range messages {
		if address := r.Address(m.Data); address != 0 {
			m.Data = unsafe.Slice(*(**byte)(unsafe.Pointer(&address)), len(m.Data))
		}
		moved[i] = m
	}
	return moved
}

// ifResident applies [Resident.Put] or [Resident.Get] to messages, if e has a device.
func ifResident(e Endpoint, move func(*Resident, []byte), messages []Message) {
	if r, ok := e.(*Resident); ok {
		for _, m := range messages {
			move(r, m.Data)
		}
	}
}
