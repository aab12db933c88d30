#include "textflag.h"

TEXT ·sweep(SB), NOSPLIT, $0
	MOVQ p_len+8(FP), CX

next:
	DECQ CX
	JG   next
	RET

TEXT ·sweepString(SB), NOSPLIT, $0
	MOVQ s_len+8(FP), CX

next:
	DECQ CX
	JG   next
	RET

TEXT ·sweepCount(SB), NOSPLIT, $0
	MOVQ n+8(FP), CX

next:
	DECQ CX
	JG   next
	RET

TEXT ·sweepArray(SB), NOSPLIT, $0
	MOVQ n+8(FP), CX

next:
	DECQ CX
	JG   next
	RET

TEXT ·shuffle(SB), NOSPLIT, $0
	MOVQ seed+0(FP), CX

next:
	DECQ CX
	JG   next
	RET

TEXT ·length(SB), NOSPLIT, $0
	MOVQ p_len+8(FP), AX
	MOVQ AX, ret+24(FP)
	RET

TEXT ·oneBlock(SB), NOSPLIT, $0
	MOVQ p_base+0(FP), SI
	MOVQ $64, CX

next:
	DECQ CX
	JG   next
	RET

TEXT ·forwards(SB), NOSPLIT, $0
	JMP ·sweep(SB)

TEXT ·yields(SB), $0
	MOVQ p_len+8(FP), CX

next:
	CALL runtime·Gosched(SB)
	DECQ CX
	JG   next
	RET

TEXT ·search(SB), NOSPLIT, $0-32
	MOVQ p_base+0(FP), SI
	MOVQ p_len+8(FP), CX

next:
	MOVOU    (SI), X1
	PCMPEQB  X0, X1
	PMOVMSKB X1, DX
	ADDQ     $16, SI
	SUBQ     $16, CX
	JGT      next
	MOVQ     DX, ret+24(FP)
	RET

TEXT ·sweepWords(SB), NOSPLIT, $0-16
	MOVQ words+8(FP), CX

next:
	DECQ CX
	JGT  next
	RET
