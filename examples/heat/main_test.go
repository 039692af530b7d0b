package main

func Example() {
	main()
	// Output:
	// centre temperature 0.26, exactly 0.26
}
