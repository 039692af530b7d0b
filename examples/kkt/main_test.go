package main

func Example() {
	main()
	// Output:
	// delta 1 gives the inertia {Positive:3000 Negative:1000 Zero:0}
	// the step solves the system: true
}
