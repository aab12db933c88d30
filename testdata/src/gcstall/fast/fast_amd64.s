#include "textflag.h"

TEXT ·Sum(SB), NOSPLIT, $0
	MOVQ p_len+8(FP), CX

next:
	DECQ CX
	JG   next
	RET
