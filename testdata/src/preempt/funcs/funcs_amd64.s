#include "textflag.h"

TEXT ·pause(SB), NOSPLIT, $0-0
	PAUSE
	RET

TEXT ·smallLeaf(SB), $16-0
	RET

TEXT ·largeLeaf(SB), 0, $256-0
	RET

TEXT ·jumpsToGo(SB), NOSPLIT, $0-0
	JMP ·checked(SB)

TEXT ·callsPause(SB), 0, $0-0
	CALL ·pause(SB)
	RET
