package report

// A Rank is the measured or the predicted figures of one rank. Traffic is what it sends in one factorization.
type Rank struct {
	PeakRSSBytes int64  `json:"peak_rss_bytes,omitempty"`
	SentMessages *int64 `json:"sent_messages,omitempty"`
	SentBytes    *int64 `json:"sent_bytes,omitempty"`

	PredictedPeakBytes    int64    `json:"predicted_peak_bytes,omitempty"`
	PredictedSentMessages *int64   `json:"predicted_sent_messages,omitempty"`
	PredictedSentBytes    *int64   `json:"predicted_sent_bytes,omitempty"`
	PredictedWork         *float64 `json:"predicted_work,omitempty"`
}
