#include "textflag.h"

TEXT ·Nosplit(SB), NOSPLIT, $0-0
	RET

TEXT ·Leaf(SB), $0-0
	RET

TEXT ·LargeFrame(SB), $256-0
	RET
