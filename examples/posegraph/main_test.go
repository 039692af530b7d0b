package main

func Example() {
	run(600, 300)
	// Output:
	// cost for each degree of freedom 1.0
	// pose 0 is known to 0.01
	// pose 899 is known to 0.20
}
