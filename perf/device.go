package perf

import (
	"errors"
)

// A Device is what one GPU was measured to do. Its tables mean what a [Model]'s do.
type Device struct {
	Name string `json:"name"`
	// PeakDouble and PeakSingle are the flops a second of a large matrix product.
	PeakDouble float64 `json:"peak_double_flops"`
	PeakSingle float64 `json:"peak_single_flops"`

	// Launch is the time to launch an empty kernel and wait for it, by its number of blocks.
	Launch Table `json:"launch"`
	Copy   Table `json:"copy"`
	Add    Table `json:"add"`
	Read   Table `json:"read"`
	Write  Table `json:"write"`
	// Gather reads through the read-only cache.
	Gather Table `json:"gather"`
	// Upload and Download are the times to copy from and to the host's ordinary memory, by bytes.
	Upload   Table `json:"upload"`
	Download Table `json:"download"`

	_ struct{}
}

// Model returns the device as a model, for its look-ups and bounds. It has no tables of messages.
func (d *Device) Model() *Model {
	return &Model{Version: Version, CPU: d.Name, Kernel: "cuda", Threads: 1, Calibrations: 1, PeakDouble: d.PeakDouble, PeakSingle: d.PeakSingle,
		Launch: d.Launch, Copy: d.Copy, Add: d.Add, Read: d.Read, Write: d.Write, Gather: d.Gather}
}

// TransferBound returns the least seconds to copy so many bytes to the device, and so many back.
func (d *Device) TransferBound(uploaded, downloaded float64) (float64, error) {
	up, upErr := d.Upload.cost(0)
	down, downErr := d.Download.cost(0)
	return uploaded*up + downloaded*down, errors.Join(upErr, downErr)
}

// Validate returns an error unless d has both peaks and every table.
func (d *Device) Validate() error {
	if !plausible(d.PeakDouble) || !plausible(d.PeakSingle) {
		return errors.New("a peak rate of its device is missing or out of range")
	}
	return validateTables("its device's", map[string]*Table{"launch": &d.Launch, "copy": &d.Copy, "add": &d.Add, "read": &d.Read,
		"write": &d.Write, "gather": &d.Gather, "upload": &d.Upload, "download": &d.Download})
}
