package trial

import (
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"time"
)

// Source holds this package's files, for saved harnesses.
//
//go:embed trial.go build.go overlay.go command.go record.go log.go dump.go replay.go
var Source embed.FS

// A Plan is one run of a saved harness. It is read from NAME.json.
type Plan struct {
	Checkout string // relative to the harness's folder
	Instead  string `json:",omitempty"` // the plan to carry out once the code has changed
	Spec     Spec
	Build    Build // its paths start with one of the roots
}

// The roots of a plan's paths.
const (
	RootCheckout = "${CHECKOUT}"
	RootGo       = "${GOROOT}"
	RootModules  = "${GOMODCACHE}"
)

// Main is the program of a saved harness: "go run . NAME" carries out the plan NAME.
func Main() {
	if len(os.Args) < 2 || len(os.Args) > 3 {
		fmt.Fprintln(os.Stderr, "usage: go run . experiment|control [CHECKOUT]")
		os.Exit(2)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	failed, err := replay(ctx, os.Args[1], os.Args[2:])
	stop()
	switch {
	case err != nil:
		fmt.Fprintln(os.Stderr, "no verdict:", err)
		os.Exit(2)
	case failed:
		fmt.Println("FAIL: the hazard showed")
		os.Exit(1)
	}
	fmt.Println("ok: the hazard did not show")
}

// readPlan returns a plan whose paths are this machine's. It takes the checkout from args, if they name one.
func readPlan(ctx context.Context, name string, args []string) (plan Plan, err error) {
	text, err := os.ReadFile(name + ".json")
	if err != nil {
		return plan, err
	}
	if err := json.Unmarshal(text, &plan); err != nil {
		return plan, fmt.Errorf("%s.json: %w", name, err)
	}
	if len(args) > 0 {
		plan.Checkout = args[0]
	}
	// A relative path goes by where the folder really is, and not by the links that lead to it.
	here, err := os.Getwd()
	if err != nil {
		return plan, err
	}
	if here, err = filepath.EvalSymlinks(here); err != nil {
		return plan, err
	}
	checkout := plan.Checkout
	if !filepath.IsAbs(checkout) {
		checkout = filepath.Join(here, checkout)
	}
	goEnv := exec.CommandContext(ctx, "go", "env", "GOROOT", "GOMODCACHE")
	goEnv.Dir = checkout
	output, err := goEnv.Output()
	if err != nil {
		return plan, fmt.Errorf("running go env in the checkout, which is named by the second argument if it has moved: %w", err)
	}
	goRoot, modules, _ := strings.Cut(strings.TrimSpace(string(output)), "\n")
	roots := strings.NewReplacer(RootCheckout, checkout, RootGo, goRoot, RootModules, modules)
	plan.Build = plan.Build.MapPaths(func(path string) string {
		if strings.HasPrefix(path, "${") {
			return filepath.Clean(roots.Replace(path))
		}
		return path
	})
	for i, file := range plan.Build.Overlay.Added {
		if plan.Build.Overlay.Added[i].Text, err = os.ReadFile(file.Name); err != nil {
			return plan, err
		}
	}
	return plan, nil
}

func replay(ctx context.Context, name string, args []string) (failed bool, err error) {
	plan, err := readPlan(ctx, name, args)
	if err != nil {
		return false, err
	}
	dir, err := os.MkdirTemp("", "gmplint-")
	if err != nil {
		return false, err
	}
	defer os.RemoveAll(dir)
	program, err := plan.Build.Compile(ctx, os.Environ(), dir)
	switch {
	case errors.Is(err, ErrChanged) && plan.Instead != "":
		fmt.Printf("%v, so the %s runs in its place\n", err, plan.Instead)
		return replay(ctx, plan.Instead, args)
	case errors.Is(err, ErrChanged):
		return false, fmt.Errorf("%w: make it again with gmplint repro -o", err)
	case err != nil:
		return false, err
	}

	// A goroutine that happens to lose its time slice just before the site can hide the hazard once.
	var record *Record
	for range 2 {
		if record, err = Run(ctx, program, plan.Spec); err != nil {
			return false, err
		}
		if failed = record.Failed(plan.Spec); failed {
			break
		}
	}
	record.print()
	if !failed && record.End == TimedOut {
		return false, errors.New("the run timed out")
	}
	return failed, nil
}

func (r *Record) print() {
	fmt.Print(r.Output)
	for _, event := range r.Events {
		fmt.Println(marker+event.Name, event.Detail)
	}
	if r.End == Hung {
		fmt.Printf("hung: used %v of CPU time, and no other goroutine could run\n", r.CPU.Round(time.Millisecond))
	}
	for _, g := range r.Dump.Running() {
		fmt.Printf("goroutine %d [running]:\n", g.ID)
		for _, frame := range g.Stack {
			fmt.Printf("%s\n\t%s:%d\n", frame.Func, frame.File, frame.Line)
		}
	}
}
