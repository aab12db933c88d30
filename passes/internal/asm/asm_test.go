package asm_test

import (
	"reflect"
	"testing"

	"gmplint.example/gmplint/passes/internal/asm"
)

func TestParse(t *testing.T) {
	const source = `#include "textflag.h"

#define SWEEP(r) \
again: \
	DECQ r; JNZ again

/* TEXT ·commented(SB), $0
   CALL ·nothing(SB) */
TEXT ·straight(SB), NOSPLIT|NOFRAME, $0-8
	JEQ done // JMP ·elsewhere(SB)
done:	RET

TEXT ·labelled(SB), 4, $0x20-8
	LDP p_base+0(FP), (R0, R1)
	MOVD R0, ret+24(FP)
loop:
	CBNZ R1, loop
	BL runtime∕internal·help<ABIInternal>(SB)

TEXT local<>(SB), $(8*4)-8
	SWEEP(CX)
	CALL AX
	JMP ·straight(SB)

TEXT ·relative(SB), NOSPLIT, $-8-0
	JNE -2(PC)
`
	want := map[string]*asm.Func{
		"straight": {Nosplit: true},
		"labelled": {Nosplit: true, Frame: 32, Loops: true, Calls: []string{"runtime/internal.help"}, Arguments: []string{"p_base", "p_len", "ret"}},
		"local<>":  {Frame: -1, Loops: true, Calls: []string{""}, Jumps: []string{"straight"}},
		"relative": {Nosplit: true, Loops: true},
	}
	got := map[string]*asm.Func{}
	asm.Parse(source, got)
	if len(got) != len(want) {
		t.Errorf("got %d functions, want %d", len(got), len(want))
	}
	for name := range want {
		if !reflect.DeepEqual(got[name], want[name]) {
			t.Errorf("%s: got %+v, want %+v", name, got[name], want[name])
		}
	}
}
