package audit

import "fmt"

func sum(values []int) (total int) {
	for _, v := range values { // want `runs for as long as its input needs`
		total += v
	}
	for i := range 8 {
		total += i
	}
	for _, v := range values {
		fmt.Println(v)
	}
	return total
}
