package main

func Example() {
	main()
	// Output:
	// edge temperature 0.611, exactly 0.610
}
