package peer

import (
	"bufio"
	"context"
	"fmt"
	"net/http"
	"strconv"
	"strings"
)

// Metrics scrapes the server as an account without a password, or with no login if user is empty.
// The keys are series as they are written, such as cqsql_cqs{state="active"}.
func (s *Server) Metrics(ctx context.Context, user string) (map[string]float64, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+s.HTTPAddress+"/metrics", nil)
	if err != nil {
		return nil, err
	}
	if user != "" {
		request.SetBasicAuth(user, "")
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("/metrics: %s", response.Status)
	}
	values, lines := map[string]float64{}, bufio.NewScanner(response.Body)
	for lines.Scan() {
		if line := lines.Text(); !strings.HasPrefix(line, "#") {
			end := strings.LastIndexByte(line, ' ')
			if values[line[:max(end, 0)]], err = strconv.ParseFloat(line[end+1:], 64); err != nil {
				return nil, err
			}
		}
	}
	return values, lines.Err()
}
