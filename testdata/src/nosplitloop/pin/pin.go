package pin

import _ "unsafe"

//go:linkname procPin runtime.procPin
func procPin() int

//go:linkname procUnpin runtime.procUnpin
func procUnpin()

func Hold() int { return procPin() }
func Release()  { procUnpin() }
