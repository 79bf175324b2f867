package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/require"

	"github.com/cqsql/cqsql/e2e/harness/sqltest"
	"github.com/cqsql/cqsql/e2e/harness/testtool"
)

// browser is a tab of headless Chromium. Its methods fail the test.
type browser struct {
	t   *testing.T
	tab context.Context
}

// openBrowser starts Chromium, which can reach only 127.0.0.1, until the test ends. An uncaught exception fails the test.
func openBrowser(t *testing.T) browser {
	t.Helper()
	allocator, release := chromedp.NewExecAllocator(context.Background(), append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(testtool.Program(t, "chromium")), chromedp.DisableGPU, chromedp.WindowSize(1280, 800),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"), chromedp.StartTimeout(sqltest.Patience))...)
	t.Cleanup(release)
	tab, closeTab := chromedp.NewContext(allocator)
	messages, drained := chromedp.Console(tab), make(chan struct{})
	go func() {
		defer close(drained)
		for message, err := range messages {
			if err != nil {
				return
			}
			if message.Type == chromedp.ConsoleException {
				t.Errorf("the page threw: %s", message.Text)
			}
		}
	}()
	t.Cleanup(func() {
		closeTab()
		<-drained
	})
	return browser{t, tab}
}

func perform[T any](b browser, action chromedp.Action[T]) T {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.tab, sqltest.Patience)
	defer cancel()
	result, err := chromedp.Run(ctx, action)
	require.NoError(b.t, err)
	return result
}

func evaluate[T any](b browser, expression string) T {
	b.t.Helper()
	return perform(b, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
}

// element is JavaScript for the first shown element that matches a selector and contains a text.
func element(selector, text string) string {
	arguments, _ := json.Marshal([]string{selector, text}) // strings always encode
	return fmt.Sprintf(`(([selector, text]) => [...document.querySelectorAll(selector)]
		.find((e) => e.checkVisibility() && e.textContent.includes(text)))(%s)`, arguments)
}

// row is an element for a row of the panel with that title.
func row(panel, text string) string { return element(`[aria-label="`+panel+`"] tbody tr`, text) }

// await waits until a condition holds, looking again whenever the document changes.
func (b browser) await(condition string) {
	b.t.Helper()
	instead := evaluate[string](b, fmt.Sprintf(`new Promise((resolve) => {
		const done = (instead) => { observer.disconnect(); resolve(instead); }, check = () => (%s) && done("");
		const observer = new MutationObserver(check);
		observer.observe(document, {subtree: true, childList: true, attributes: true, characterData: true});
		setTimeout(() => done("The page says: " + document.body.innerText), %d);
		check();
	})`, condition, (sqltest.Patience/2).Milliseconds()))
	require.Empty(b.t, instead, "waiting for %s", condition)
}

// click waits for an element, and clicks its middle with the mouse.
func (b browser) click(element string) {
	b.t.Helper()
	b.await(element)
	at := evaluate[[2]float64](b, `((e) => {
		e.scrollIntoView({block: "center"});
		const box = e.getClientRects()[0];
		return [box.x + box.width / 2, box.y + box.height / 2];
	})(`+element+`)`)
	perform(b, chromedp.MouseClickXY(at[0], at[1]))
}

// press works a row's button by keyboard, which cannot miss as the rows move.
func (b browser) press(row, label string) {
	b.t.Helper()
	button := fmt.Sprintf(`[...%s?.querySelectorAll("button") ?? []].find((b) => b.textContent === %q)`, row, label)
	b.await(button)
	evaluate[chromedp.Void](b, button+".focus()")
	b.keys(kb.Enter)
}

func (b browser) keys(keys string) {
	b.t.Helper()
	perform(b, chromedp.KeyEvent(keys))
}

func (b browser) logIn(s server, user, password string) {
	b.t.Helper()
	perform(b, chromedp.Navigate("http://"+s.HTTPAddress))
	b.await(element("#login", ""))
	b.keys(user + kb.Tab + password + kb.Enter)
}

// show goes to a screen, and waits for a text in it.
func (b browser) show(route, text string) {
	b.t.Helper()
	b.click(element(`nav a[href="#/`+route+`"]`, ""))
	b.await(element(`nav a[href="#/`+route+`"][aria-current]`, "") + " && " + element("#screen", text))
}

// checkLooks requires that what is shown fits a phone and a laptop, and follows the colour scheme.
// If CQSQL_SCREENSHOTS names a folder, it leaves pictures there.
func (b browser) checkLooks(name string) {
	b.t.Helper()
	backgrounds := map[string]bool{}
	for _, look := range []struct {
		width  int64
		scheme string
	}{{360, "dark"}, {360, "light"}, {1280, "dark"}, {1280, "light"}} {
		perform(b, chromedp.EmulateViewport(look.width, 800))
		_, err := chromedp.Call(b.tab, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
			Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: look.scheme}},
		})
		require.NoError(b.t, err)
		overflowing := evaluate[[]string](b, `[...document.querySelectorAll("html, .bar, nav, .panel, .tile, td, dialog, button")]
			.filter((e) => e.checkVisibility() && e.scrollWidth > e.clientWidth + 1).map((e) => e.outerHTML.slice(0, 200))`)
		require.Empty(b.t, overflowing, "%s at %d pixels", name, look.width)
		backgrounds[evaluate[string](b, "getComputedStyle(document.documentElement).backgroundColor")] = true
		if folder := os.Getenv("CQSQL_SCREENSHOTS"); folder != "" {
			file := filepath.Join(folder, fmt.Sprintf("%s-%d-%s.png", name, look.width, look.scheme))
			require.NoError(b.t, os.WriteFile(file, perform(b, chromedp.CaptureScreenshot()), 0o600))
		}
	}
	require.Len(b.t, backgrounds, 2)
}
