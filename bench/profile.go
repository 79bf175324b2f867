package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

// profile records where our server spends its time until finish is called, which writes that to a file.
// It takes short pieces, since some suites restart the server.
func (b *bench) profile(ctx context.Context, path string) (finish func() error) {
	recording, stop := context.WithCancel(ctx)
	recorded := make(chan []string)
	go func() {
		var pieces []string
		for pause(recording, 10*time.Millisecond) == nil {
			piece := filepath.Join(b.dir, fmt.Sprint(len(pieces), ".pprof"))
			if download(recording, "http://root@"+*b.httpAddress.Load()+"/debug/pprof/profile?seconds=3", piece) == nil {
				pieces = append(pieces, piece)
			}
		}
		recorded <- pieces
	}()
	return func() error {
		stop()
		merge := exec.CommandContext(ctx, "go", append([]string{"tool", "pprof", "-proto", "-symbolize=none", "-output", path}, <-recorded...)...)
		merge.Stderr = os.Stderr
		return merge.Run()
	}
}

func download(ctx context.Context, url, path string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s: %s", url, response.Status)
	}
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return err
	}
	return os.WriteFile(path, body, 0o600)
}
