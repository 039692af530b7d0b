package main

func Example() {
	main()
	// Output:
	// the likeliest kappa is 0.5
	// variance 0.3, in the sample 0.3
}
