package main

// The exact eigenvalues are (i^2 + j^2) pi^2.
func Example() {
	main()
	// Output:
	// 2.0 5.0 5.0 8.0 10.0 10.0 times pi^2
	// found 6 modes, and the inertia counts 6
}
