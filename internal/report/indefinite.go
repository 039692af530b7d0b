package report

// Indefinite holds the keys that a factorization with pivoting adds to its inertia.
type Indefinite struct {
	DeterminantSign int   `json:"determinant_sign"`
	Pairs           int   `json:"two_by_two_pivots"`
	Delays          int   `json:"delays"`
	Replaced        int   `json:"replaced_pivots"`
	Stored          int64 `json:"stored_after_pivoting"`
}
