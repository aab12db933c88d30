// Package accuracy has no code of its own. Its tests run all the checks
// together: on the labelled programs of testdata/programs, on the compiler's
// test programs, and on generated code of growing size.
package accuracy
