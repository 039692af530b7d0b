package main

func Example() {
	main()
	// Output:
	// cost for each degree of freedom 1.0
	// pose 1 is known to 0.01
	// pose 200 is known to 0.38
}
